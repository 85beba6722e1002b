#include "output/export/hpctoolkit.h"

#include <fmt/format.h>

#include "analysis/wording.h"
#include "output/export/hpctoolkit_layout.h"

namespace warpglass::output {
namespace {

constexpr const char* kAboutFile = "FORMATS.md";
constexpr std::string_view kAboutTitle = "# Written by warpglass export\n";

std::string database_description(const std::vector<std::string>& notes) {
  std::string text = fmt::format(
      "{}\nThe *.db files are in version 4.0 of the format that HPCToolkit's doc/FORMATS.md\n"
      "describes. Times are in seconds. The summary covers every traced thread, whichever have\n"
      "trace lines. Only `time` has values for each thread.\n",
      kAboutTitle);
  for (const std::string& note : notes) text += "\n" + analysis::valid_utf8(note) + "\n";
  return text;
}

// hpcviewer takes its columns from this file.
std::string metric_columns() {
  using namespace hpctoolkit;
  std::string inputs;
  std::string roots;
  for (size_t index = 0; index < kMetrics.size(); ++index) {
    const Metric& metric = kMetrics[index];
    for (size_t scope = 0; scope < kScopeCount; ++scope) {
      inputs += fmt::format("  - &m{} {{metric: {}, scope: {}, formula: $$, combine: sum}}\n",
                            metric_id(index, scope), metric.name, kScopeNames[scope]);
    }
    roots += fmt::format(
        "  - name: {}\n"
        "    description: \"{}\"\n"
        "    variants:\n"
        "      Sum:\n"
        "        render: [number, percent]\n"
        "        formula:\n"
        "          inclusive:\n"
        "            standard: *m{}\n"
        "          exclusive:\n"
        "            custom: *m{}\n"
        "            standard: *m{}\n",
        metric.name, metric.description, metric_id(index, kExecutionScope),
        metric_id(index, kLexicalScope), metric_id(index, kFunctionScope));
  }
  return fmt::format("version: 0\ninputs:\n{}roots:\n{}", inputs, roots);
}

}  // namespace

HpctoolkitWriter::HpctoolkitWriter(const std::filesystem::path& folder)
    : folder_(folder, kAboutFile, kAboutTitle) {}

void HpctoolkitWriter::write(const analysis::Report& report, const analysis::TimelineCut& cut,
                             const std::vector<std::string>& notes) {
  const std::string description = database_description(notes);
  folder_.add(kAboutFile).write(view_of(description));
  folder_.add("metrics/default.yaml").write(view_of(metric_columns()));
  folder_.add("metrics/METRICS.yaml.ex")
      .write(view_of("# HPCToolkit's doc/METRICS.yaml describes the format of default.yaml.\n"));
  folder_.add("meta.db").write(hpctoolkit::meta_database(report, description));
  OutputFile& traces = folder_.add("trace.db");
  const hpctoolkit::ValueFiles files{traces, folder_.add("profile.db"), folder_.add("cct.db")};
  hpctoolkit::write_values(report, cut, hpctoolkit::write_traces(cut, traces), files);
  folder_.finish();
}

}  // namespace warpglass::output
