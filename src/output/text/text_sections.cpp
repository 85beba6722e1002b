#include "output/text/text_sections.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/counters/roofline.h"
#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "output/text/text_layout.h"
#include "output/text/text_sm_counts.h"

namespace warpglass::output {
namespace {

using analysis::printable;
using analysis::Report;
using rules::kUnknown;

constexpr size_t kKernelsSideBySide = 3;
constexpr size_t kMaxOtherMetrics = 40;
constexpr size_t kLabelWidth = 38;
constexpr size_t kKernelWidth = 18;

// A table with a column for each kernel, in which a row or a heading shows only if it has a value.
class SideBySide {
 public:
  explicit SideBySide(const Report& report) {
    std::vector<std::string> ids{"<"};
    std::vector<std::string_view> kernels;
    for (const analysis::Diagnosis& diagnosis : report.diagnoses()) {
      if (kernels_.size() == kKernelsSideBySide) break;
      kernels_.push_back(&diagnosis);
      ids.push_back(fmt::format("id {}", diagnosis.configuration->id));
      kernels.emplace_back(diagnosis.configuration->mean.kernel);
    }
    table_ = TextTable(ids);
    std::vector<std::string> names = analysis::short_names(kernels, kKernelWidth);
    names.insert(names.begin(), "");
    table_.add(names);
  }

  [[nodiscard]] size_t size() const { return kernels_.size(); }
  [[nodiscard]] const analysis::Diagnosis& kernel(size_t index) const { return *kernels_[index]; }

  void start_section(std::string_view title) {
    section_ = title;
    group_.clear();
  }

  void add(std::string_view group, std::string_view label, std::string_view unit,
           const std::function<double(size_t kernel)>& value_of, size_t width = kLabelWidth) {
    const auto line = [&](std::string_view indent, std::string_view text) {
      return std::vector{std::string(indent) +
                         analysis::shortened(printable(text), width - indent.size())};
    };
    std::vector<std::string> row = line(group.empty() ? "  " : "    ", label);
    bool has_value = false;
    for (size_t i = 0; i < size(); ++i) {
      const double value = value_of(i);
      has_value = has_value || rules::is_known(value);
      row.push_back(rules::is_known(value) ? printable(rules::quantity_text(value, unit)) : "-");
    }
    if (!has_value) return;
    if (!section_.empty()) table_.add(line("", std::exchange(section_, "")));
    if (group != group_ && !group.empty()) table_.add(line("  ", group));
    group_ = group;
    table_.add(std::move(row));
    is_empty_ = false;
  }

  void write(std::string_view heading, uint64_t omitted, std::string_view table, Sink& sink) const {
    if (is_empty_) return;
    write_heading(sink, heading);
    table_.write(sink);
    write_omission(sink, omitted, "shorter kernel", table);
  }

 private:
  std::vector<const analysis::Diagnosis*> kernels_;
  TextTable table_{{}};
  std::string section_;  // that is yet to be written
  std::string group_;
  bool is_empty_ = true;
};

void add_roofline(const rules::RuleSet& rules, const std::vector<rules::Evaluation>& evaluations,
                  SideBySide& table) {
  using analysis::Roof;
  table.start_section("Roofline");
  for (const rules::RoofRule& rule : rules.roofs) {
    const auto add = [&](std::string_view label, std::string_view unit, auto figure) {
      table.add(rule.name, label, unit, [&](size_t kernel) {
        for (const Roof& roof : analysis::find_roofs(rules, evaluations[kernel])) {
          if (roof.name != rule.name || !roof.flops) continue;
          return std::optional<double>(std::invoke(figure, roof)).value_or(kUnknown);
        }
        return kUnknown;
      });
    };
    add("Achieved", "FLOP/s", &Roof::flops);
    add("Peak", "FLOP/s", &Roof::peak_flops);
    add("Intensity, FLOP per DRAM byte", "", &Roof::intensity);
    add("Ridge, FLOP per DRAM byte", "", &Roof::ridge);
    add("Headroom, times", "", &Roof::headroom);
  }
}

// What `--metrics` asked for. A whole set of Nsight Compute's would fill pages, so it is left out.
void write_other_metrics(const Report& report, Sink& sink) {
  SideBySide table(report);
  const bool has_verdict = report.diagnoses()[0].verdict != analysis::kNoVerdict;
  std::set<std::string_view> names;
  for (size_t i = 0; i < table.size(); ++i) {
    const auto& measured = table.kernel(i).configuration->mean.metrics.names;
    if (!measured) continue;
    for (const std::string& name : *measured) {
      const bool is_read = has_verdict && report.rules.slot_by_name.contains(name);
      if (!is_read && !rules::is_fact(name)) names.insert(name);
    }
  }
  if (names.size() > kMaxOtherMetrics) {
    sink.write("\n");
    return write_omission(sink, names.size(), "more metric", "metrics");
  }
  for (const std::string_view name : names) {
    const auto value_of = [&](size_t kernel) {
      return table.kernel(kernel).configuration->mean.metrics.find(name).value_or(kUnknown);
    };
    table.add("", name, "", value_of, kPageWidth);
  }
  table.write(has_verdict ? "Other metrics, as means by launch" : "Metrics, as means by launch",
              report.diagnoses().size() - table.size(), "metrics", sink);
}

}  // namespace

void write_sections(const Report& report, Sink& sink) {
  write_sm_counts(report, sink);
  if (report.diagnoses().empty()) return;
  SideBySide table(report);
  std::vector<rules::Evaluation> evaluations;
  evaluations.reserve(table.size());
  for (size_t i = 0; i < table.size(); ++i) {
    evaluations.push_back(table.kernel(i).evaluate(report.rules));
  }
  for (const rules::SectionRule& section : report.rules.sections) {
    table.start_section(section.name);
    for (const rules::SectionRule::Row& row : section.rows) {
      table.add(row.group, row.label, row.unit,
                [&](size_t kernel) { return evaluations[kernel].value(row.value); });
    }
  }
  add_roofline(report.rules, evaluations, table);
  table.write("Sections", report.diagnoses().size() - table.size(), "sections", sink);
  write_other_metrics(report, sink);
}

}  // namespace warpglass::output
