#include "output/text/text_advice.h"

#include <fmt/format.h>

#include <set>

#include "analysis/advice/advice.h"
#include "analysis/timeline/summary.h"
#include "analysis/wording.h"
#include "output/text/text_layout.h"

namespace warpglass::output {
namespace {

using analysis::Change;

// "about 1.4x, or 2.10 ms less (estimated)"; empty if nothing is known.
std::string gain_text(const Change& change) {
  std::string text = change.gain ? fmt::format("about {:.1f}x", *change.gain) : "";
  const bool is_measured = change.is_measured();
  if (const auto ns = change.saving ? analysis::whole(change.saving->ns) : std::nullopt) {
    text += change.gain ? ", or " : is_measured ? "up to " : "about ";
    text += analysis::duration_text(*ns) + " less";
  }
  return text.empty() ? "" : text + (is_measured ? " (measured)" : " (estimated)");
}

analysis::KernelLabels advice_labels(const analysis::Report& report) {
  const auto& summary = report.part<analysis::TimelineSummary>();
  if (!summary.totals.kernels.empty()) return summary.labels;
  std::set<std::string_view> kernels;
  for (const Change& change : report.part<analysis::Advice>().changes)
    kernels.insert(change.kernel);
  return analysis::KernelLabels({kernels.begin(), kernels.end()});
}

std::string change_title(const Change& change, const analysis::KernelLabels& labels) {
  return analysis::printable(change.name()) +
         (change.kernel.empty() ? "" : " in " + labels.label(change.kernel, 40));
}

}  // namespace

size_t write_changes(const analysis::Report& report, size_t most, Sink& sink) {
  const std::vector<Change>& changes = report.part<analysis::Advice>().changes;
  const analysis::KernelLabels labels = advice_labels(report);
  const size_t shown = std::min(changes.size(), most);
  for (size_t at = 0; at < shown; ++at) {
    const Change& change = changes[at];
    std::string title = change_title(change, labels);
    if (change.source.line != 0) title += ", at " + analysis::source_text(change.source);
    if (const std::string gain = gain_text(change); !gain.empty()) title += ": " + gain;
    write_paragraph(sink, title, fmt::format("  {}. ", at + 1));
    write_paragraph(sink, change.text, "     ");
  }
  return changes.size() - shown;
}

std::vector<Annotation> annotations_of(const analysis::Report& report) {
  using enum Annotation::Level;
  std::vector<Annotation> all;
  for (const analysis::LossRow& loss : report.losses())
    all.push_back({loss.kind,
                   loss.severity == analysis::Severity::kError ? kError : kWarning,
                   {},
                   loss.text});
  const analysis::KernelLabels labels = advice_labels(report);
  for (const Change& change : report.part<analysis::Advice>().changes) {
    const std::string gain = gain_text(change);
    all.push_back({change.kind, kWarning, change.source,
                   fmt::format("{}{}: {}", change_title(change, labels),
                               gain.empty() ? "" : ", " + gain, change.text)});
  }
  for (const analysis::Finding& finding : report.findings()) {
    if (finding.is_remark()) all.push_back({finding.kind, kNote, finding.source, finding.text});
  }
  return all;
}

void write_for_editor(const analysis::Report& report, Sink& sink) {
  for (const auto& [kind, level, source, message] : annotations_of(report)) {
    const std::string place = source.line != 0 ? fmt::format("{}:{}", source.file, source.line)
                                               : report.profile.path.string();
    sink.write(analysis::printable(fmt::format("{}: {}", place, message)) + "\n");
  }
}

}  // namespace warpglass::output
