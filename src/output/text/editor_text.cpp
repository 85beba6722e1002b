#include "output/text/editor_text.h"

#include <fmt/format.h>

#include <set>

#include "analysis/advice/changes.h"
#include "analysis/kernel_labels.h"
#include "analysis/wording.h"

namespace warpglass::output {

void write_for_editor(const analysis::Report& report, Sink& sink) {
  const auto write = [&](const binary::SourceLine& source, const std::string& message) {
    const std::string place = source.line != 0 ? fmt::format("{}:{}", source.file, source.line)
                                               : report.profile.path.string();
    sink.write(analysis::printable(place + ": " + message) + "\n");
  };
  for (const analysis::LossRow& loss : report.losses) write({}, loss.text);
  std::set<std::string> written;
  for (const analysis::Change& change : analysis::suggest_changes(report)) {
    const std::string gain = change.gain ? fmt::format(", about {:.1f}x", *change.gain) : "";
    write(change.source, fmt::format("{} in {}{}: {}", change.name,
                                     analysis::short_name(change.kernel), gain, change.text));
    written.insert(change.text);
  }
  for (const analysis::Finding& finding : report.findings) {
    const bool is_written = finding.kind == analysis::kVerdictFinding ||
                            finding.kind == "balance" || written.contains(finding.text);
    if (!is_written) write(finding.source, finding.text);
  }
}

}  // namespace warpglass::output
