#include "output/text/comparison_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "output/text/text_layout.h"

namespace warpglass::output {
namespace {

using analysis::ComparedKernel;
using analysis::ComparedMetric;
using analysis::ComparedNode;
using analysis::KernelSummary;
using analysis::NodeCost;

constexpr size_t kMaxComparedKernels = 40;  // of each status
constexpr size_t kMaxDetailedKernels = 5;
constexpr size_t kMaxMovedMetrics = 8;
constexpr size_t kMaxComparedNodes = 20;

std::string figure_text(double value) {
  const bool whole = std::abs(value) >= 1000 || value == std::round(value);
  if (whole && value >= 0 && value < 1e15) return analysis::count_text(std::llround(value));
  return fmt::format("{:.3g}", value);
}

std::string mean_time_text(std::optional<double> ns) {
  return ns ? analysis::duration_text(std::llround(*ns)) : "-";
}

std::string old_then_new(const std::string& before, const std::string& after) {
  const auto shown = [](const std::string& text) { return text.empty() ? "?" : text; };
  return before == after ? before : shown(before) + " -> " + shown(after);
}

std::string pair_name(const ComparedKernel& pair, size_t width) {
  const KernelSummary& after = pair.after ? *pair.after : *pair.before;
  return old_then_new(analysis::short_name(pair.before ? pair.before->name : after.name, width),
                      analysis::short_name(after.name, width));
}

std::string noise_text(std::optional<double> percent) {
  if (!percent) return "-";
  return *percent > 100 ? ">100%" : fmt::format("{:.1f}%", *percent);
}

void write_compared_totals(const std::vector<analysis::ComparedTotal>& totals, Sink& sink) {
  if (totals.empty()) return;
  TextTable table({"old", "new", "change", "noise", "<total"});
  for (const analysis::ComparedTotal& total : totals) {
    table.add({mean_time_text(total.old_ns), mean_time_text(total.new_ns),
               change_text(total.change_pct()), noise_text(total.noise_pct()),
               std::string(total.label)});
  }
  write_heading(sink, "Total time");
  table.write(sink);
}

void write_kernel_list(const std::vector<ComparedKernel>& kernels, std::string_view title,
                       bool in_old, bool in_new, Sink& sink) {
  std::vector<const ComparedKernel*> listed;
  for (const ComparedKernel& pair : kernels) {
    if (pair.before.has_value() == in_old && pair.after.has_value() == in_new)
      listed.push_back(&pair);
  }
  if (listed.empty()) return;
  const size_t omitted = listed.size() - std::min(listed.size(), kMaxComparedKernels);
  listed.resize(listed.size() - omitted);
  using Titles = std::vector<std::string>;
  TextTable table(in_old && in_new ? Titles{"old", "new", "change", "noise", "launches"}
                                   : Titles{"time", "launches"});
  std::vector<std::string> verdicts;
  for (const ComparedKernel* pair : listed) {
    const KernelSummary& before = in_old ? *pair->before : *pair->after;
    const KernelSummary& after = in_new ? *pair->after : *pair->before;
    std::vector<std::string> row{mean_time_text(before.mean_ns)};
    if (in_old && in_new)
      row.insert(row.end(), {mean_time_text(after.mean_ns), change_text(pair->change_pct()),
                             noise_text(pair->noise_pct)});
    row.push_back(
        old_then_new(analysis::count_text(before.launches), analysis::count_text(after.launches)));
    table.add(row);
    verdicts.push_back(analysis::printable(old_then_new(before.verdict, after.verdict)));
  }
  if (!std::ranges::all_of(verdicts, &std::string::empty)) table.add_column("<verdict", verdicts);
  std::vector<std::string> names(listed.size());
  const size_t width = table.room_left();
  std::vector<std::string_view> whole_names;
  whole_names.reserve(kernels.size());
  for (const ComparedKernel& pair : kernels) whole_names.push_back(pair.name());
  const analysis::KernelLabels labels(whole_names);
  for (size_t i = 0; i < listed.size(); ++i) {
    const ComparedKernel& pair = *listed[i];
    names[i] = old_then_new(labels.label(in_old ? pair.before->name : pair.name(), width),
                            labels.label(pair.name(), width));
  }
  table.add_column("<kernel", names);
  write_heading(sink, title);
  table.write(sink);
  if (omitted != 0) write_paragraph(sink, fmt::format("... and {} more: see --json.", omitted));
}

// The key ones and those that moved most, with the greatest move first.
std::vector<ComparedMetric> telling_metrics(const ComparedKernel& pair) {
  constexpr double kLeastMove = 5;
  std::vector<ComparedMetric> metrics = pair.metrics();
  std::ranges::sort(metrics, {}, &ComparedMetric::rank);
  std::vector<ComparedMetric> telling;
  size_t others = 0;
  for (const ComparedMetric& metric : metrics) {
    if (metric.name.starts_with("launch__") && metric.before == metric.after) continue;
    if (metric.is_key() || (metric.move >= kLeastMove && ++others <= kMaxMovedMetrics))
      telling.push_back(metric);
  }
  return telling;
}

bool write_compared_metrics(const ComparedKernel& pair, Sink& sink) {
  const std::vector<ComparedMetric> metrics = telling_metrics(pair);
  if (metrics.empty()) return false;
  TextTable table({"old", "new", "change", "<counter"});
  for (const ComparedMetric& metric : metrics) {
    const double before = metric.before, after = metric.after;
    const std::string label = analysis::printable(metric.label());
    if (metric.is_percentage()) {
      table.add({fmt::format("{:.1f}", before), fmt::format("{:.1f}", after),
                 fmt::format("{:+.1f} points", after - before), label});
    } else {
      table.add({figure_text(before), figure_text(after),
                 change_text(analysis::percent_change(before, after)), label});
    }
  }
  write_heading(sink, "Counters of " + pair_name(pair, kPageWidth / 2));
  table.write(sink);
  return true;
}

std::vector<std::string> compared_node_row(const ComparedNode& node) {
  std::array<std::optional<double>, 2> times;
  std::array<std::string, 2> calls{"0", "0"};
  std::array<std::string, 2> lanes;
  for (const size_t side : {0, 1}) {
    if (!node.sides[side]) continue;
    times[side] = node.sides[side]->inclusive_warp_ns;
    calls[side] = figure_text(node.sides[side]->calls);
    if (const auto active = node.sides[side]->mean_active_lanes())
      lanes[side] = fmt::format("{:.1f}", *active);
  }
  const std::string change = !times[0] ? "new"
                             : !times[1]
                                 ? "gone"
                                 : change_text(analysis::percent_change(times[0], times[1]));
  return {mean_time_text(times[0]), mean_time_text(times[1]), change,
          old_then_new(calls[0], calls[1]),
          times[0] && times[1] ? old_then_new(lanes[0], lanes[1]) : lanes[0] + lanes[1]};
}

bool write_compared_tree(const ComparedKernel& pair, Sink& sink) {
  if (pair.tree.size() <= 1) return false;
  // Shows the heaviest nodes. A parent is at least as heavy as its children, so none is orphaned.
  const auto weight = [](const ComparedNode& node) {
    return std::max(node.sides[0].value_or(NodeCost()).inclusive_warp_ns,
                    node.sides[1].value_or(NodeCost()).inclusive_warp_ns);
  };
  std::vector<const ComparedNode*> shown;
  shown.reserve(pair.tree.size());
  for (const ComparedNode& node : pair.tree) shown.push_back(&node);
  std::ranges::stable_sort(shown, std::greater(), [&](const auto* node) { return weight(*node); });
  shown.resize(std::min(shown.size(), kMaxComparedNodes));
  std::ranges::sort(shown);

  TextTable table({"old warp time", "new", "change", "calls", "lanes"});
  for (const ComparedNode* node : shown) table.add(compared_node_row(*node));
  std::vector<std::string> names;
  names.reserve(shown.size());
  for (const ComparedNode* node : shown) {
    const size_t indent = std::min<size_t>(node->depth, 10);
    const bool is_renamed =
        node->depth > 0 && node->sides[0] && node->old_function != node->function;
    const std::string mark = is_renamed ? " (renamed)" : "";
    names.push_back(std::string(indent, ' ') +
                    analysis::short_name(node->function, table.room_left() - indent - mark.size()) +
                    mark);
  }
  table.add_column("<function", names);
  write_heading(sink, "Calls in a launch of " + pair_name(pair, kPageWidth / 2));
  table.write(sink);
  if (shown.size() < pair.tree.size()) {
    write_paragraph(sink,
                    fmt::format("... and {} more: see --json.", pair.tree.size() - shown.size()));
  }
  return true;
}

}  // namespace

std::string change_text(std::optional<double> percent) {
  return percent ? fmt::format("{:+.1f}%", *percent) : "-";
}

void write_comparison(const analysis::Comparison& comparison, Sink& sink) {
  for (const std::string& note : comparison.notes) write_paragraph(sink, note, "Note: ");
  write_compared_totals(comparison.totals, sink);
  Listing{comparison.has_steps ? "Operators in a typical step" : "Operators",
          {"old", "new", "change", "<operator"},
          "more operator",
          ""}
      .write(
          comparison.operators,
          [](const analysis::ComparedOperator& pair) {
            return Listing::Row{
                mean_time_text(pair.old_ns), mean_time_text(pair.new_ns),
                pair.old_ns == 0 ? "new"
                                 : change_text(analysis::percent_change(pair.old_ns, pair.new_ns)),
                std::string(pair.name)};
          },
          sink);
  write_kernel_list(comparison.kernels, "Mean time of a launch", true, true, sink);
  write_kernel_list(comparison.kernels, "New kernels", false, true, sink);
  write_kernel_list(comparison.kernels, "Kernels that are gone", true, false, sink);
  size_t detailed = 0;
  for (const ComparedKernel& pair : comparison.kernels) {
    if (!pair.before || !pair.after || detailed == kMaxDetailedKernels) break;
    const bool has_counters = write_compared_metrics(pair, sink);
    if (write_compared_tree(pair, sink) || has_counters) ++detailed;
  }
}

}  // namespace warpglass::output
