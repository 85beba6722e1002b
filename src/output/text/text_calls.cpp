#include "output/text/text_calls.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "output/text/text_layout.h"

namespace warpglass::output {
namespace {

using analysis::count_text;
using analysis::duration_text;
using analysis::KernelAnalysis;
using analysis::short_name;
using analysis::text_width;
using analysis::TreeRow;

constexpr size_t kMaxNodes = 50;
constexpr size_t kMaxFunctions = 25;
constexpr uint32_t kMaxIndentDepth = 8;

std::string lanes_text(std::optional<double> lanes) {
  return lanes ? fmt::format("{:.1f}", *lanes) : "-";
}

std::string warp_share_text(uint64_t warp_ns, const KernelAnalysis& kernel) {
  return share_text(analysis::ratio(warp_ns, kernel.tree[0].inclusive_warp_ns));
}

// A line may run past the page's edge rather than lose its place or most of its name.
std::string name_and_place(const profile::SourceFunction& function, const std::string& place,
                           size_t width) {
  constexpr size_t kLeastNameWidth = 40;
  const std::string rest = (function.folded    ? " [folded]"
                            : function.inlined ? " [inlined]"
                                               : "") +
                           (place.empty() ? "" : "  " + place);
  if (rest.empty()) return short_name(function.name, width);
  const size_t rest_width = text_width(rest);
  return short_name(function.name, std::max(width, rest_width + kLeastNameWidth) - rest_width) +
         rest;
}

// A folded function has no times of its own.
std::string time_text(const profile::SourceFunction* function, std::string text) {
  return function->folded ? "-" : std::move(text);
}

// The nodes with the most time, in the tree's order. No child has more time than its parent, and
// it stands after it, so the chosen ones hang together. A folded function goes with its caller.
std::vector<const TreeRow*> heaviest_nodes(const std::vector<TreeRow>& tree) {
  std::vector<const TreeRow*> nodes;
  nodes.reserve(tree.size());
  std::map<profile::NodeId, uint64_t> weights;
  for (const TreeRow& row : tree) {
    nodes.push_back(&row);
    weights[row.node] = row.function->folded ? weights[row.parent] : row.inclusive_ns;
  }
  std::ranges::stable_sort(nodes, std::greater{},
                           [&](const TreeRow* row) { return weights[row->node]; });
  nodes.resize(std::min(nodes.size(), kMaxNodes));
  std::ranges::sort(nodes);
  return nodes;
}

std::string node_label(const TreeRow& node, size_t width, bool with_offset) {
  std::string indent(2 * std::min(node.depth, kMaxIndentDepth), ' ');
  if (node.depth > kMaxIndentDepth) indent += fmt::format("[{}] ", node.depth);
  const std::string offset = with_offset ? fmt::format(" +{:#x}", node.call_site->offset) : "";
  const binary::SourceLine& source =
      node.call_site != nullptr ? node.call_site->source : node.function->definition;
  const size_t used = indent.size() + offset.size();
  const size_t room = std::max(width, used + 12) - used;
  return indent + name_and_place(*node.function, analysis::source_text(source), room) + offset;
}

std::vector<std::string> node_labels(const std::vector<const TreeRow*>& nodes, size_t width) {
  std::map<std::pair<profile::NodeId, std::string>, int> uses;
  for (const TreeRow* node : nodes) ++uses[{node->parent, node_label(*node, width, false)}];
  std::vector<std::string> labels;
  labels.reserve(nodes.size());
  for (const TreeRow* node : nodes) {
    const bool has_twin = uses[{node->parent, node_label(*node, width, false)}] > 1;
    labels.push_back(node_label(*node, width, has_twin));
  }
  return labels;
}

}  // namespace

void write_call_tree(const KernelAnalysis& kernel, Sink& sink) {
  const std::vector<const TreeRow*> nodes = heaviest_nodes(kernel.tree);
  TextTable table({"calls", "inclusive", "exclusive", "warp", "lanes"});
  for (const TreeRow* node : nodes) {
    table.add({count_text(node->calls),
               time_text(node->function, duration_text(node->inclusive_ns)),
               time_text(node->function, duration_text(node->exclusive_ns)),
               time_text(node->function, warp_share_text(node->inclusive_warp_ns, kernel)),
               lanes_text(node->mean_active_lanes())});
  }
  table.add_column("<function, call site", node_labels(nodes, table.room_left()));
  table.write(sink);
  write_omission(sink, kernel.tree.size() - nodes.size(), "smaller node", "tree");
}

void write_function_list(const KernelAnalysis& kernel, Sink& sink) {
  std::vector<analysis::FunctionRow> rows;
  std::array<size_t, 2> counts{};  // of those that are timed, and of those that are folded
  std::ranges::copy_if(kernel.functions, std::back_inserter(rows), [&](const auto& row) {
    return ++counts[row.function->folded ? 1 : 0] <= kMaxFunctions;
  });
  TextTable table({"calls", "inclusive", "exclusive", "warp", "lanes", "per call"});
  for (const analysis::FunctionRow& row : rows) {
    table.add({count_text(row.calls), time_text(row.function, duration_text(row.inclusive_ns)),
               time_text(row.function, duration_text(row.exclusive_ns)),
               time_text(row.function, (row.is_mostly_probe() ? "~" : "") +
                                           warp_share_text(row.exclusive_warp_ns, kernel)),
               lanes_text(row.mean_active_lanes()), lanes_text(row.lanes_per_call())});
  }
  const size_t width = table.room_left();
  std::vector<std::string> labels;
  labels.reserve(rows.size());
  for (const analysis::FunctionRow& row : rows) {
    labels.push_back(
        name_and_place(*row.function, analysis::source_text(row.function->definition), width));
  }
  table.add_column("<function", labels);
  table.write(sink);
  write_omission(sink, kernel.functions.size() - rows.size(), "smaller function", "functions");
  if (std::ranges::any_of(rows, &analysis::FunctionRow::is_mostly_probe))
    write_paragraph(sink,
                    "~ marks a function whose time was mostly probe, so what is left is rough.");
}

}  // namespace warpglass::output
