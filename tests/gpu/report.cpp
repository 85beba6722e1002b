#include "gpu/report.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/names.h"

namespace warpglass::test {
namespace {

using nlohmann::json;

std::string name_in(const json& row, const char* column) {
  return without_signature(row.at(column).get<std::string>());
}

// An empty cell is null.
template <typename T>
T cell(const json& row, const char* column) {
  return row.at(column).is_null() ? T() : row.at(column).get<T>();
}

bool names_a_compiler_helper(const std::string& path) {
  return path.find("__cuda_") != std::string::npos || path.find("__internal_") != std::string::npos;
}

// Rows come top-down, so that a parent precedes its children.
std::vector<Report::Node> parse_tree(const json& rows, bool with_inlined) {
  std::vector<Report::Node> tree;
  std::map<std::string, std::string> path_of_node;
  for (const json& row : rows) {
    const std::string kernel = row.at("kernel");
    std::string path = name_in(row, "function");
    const bool is_hidden = row.at("inlined") && !with_inlined;
    if (row.at("depth") != 0) {
      const std::string& parent = path_of_node.at(kernel + row.at("parent").dump());
      path = is_hidden ? parent : fmt::format("{}/{}", parent, path);
    }
    path_of_node[kernel + row.at("node").dump()] = path;
    if (is_hidden || names_a_compiler_helper(path)) continue;
    tree.push_back({path, cell<std::string>(row, "file"), cell<uint64_t>(row, "line"),
                    cell<uint64_t>(row, "calls"), cell<double>(row, "inclusive_ns"),
                    row.at("inlined"), row.at("folded")});
  }
  return tree;
}

}  // namespace

Report Report::parse(const std::string& text) {
  const json document = json::parse(text);
  const json& tables = document.at("tables");
  Report report;
  report.complete = document.at("complete");
  for (const json& finding : document.at("findings")) {
    report.findings += finding.at("text").get<std::string>() + '\n';
  }
  for (const json& row : tables.at("losses")) {
    report.losses[row.at("kind")] += cell<uint64_t>(row, "count");
  }
  for (const json& row : tables.at("launches")) {
    if (cell<uint64_t>(row, "records") == 0) continue;
    report.launches.push_back({name_in(row, "kernel"), row.at("context").dump(),
                               cell<uint64_t>(row, "threads"), cell<double>(row, "duration_ns"),
                               cell<bool>(row, "complete"), cell<uint64_t>(row, "records")});
  }
  for (const json& row : tables.at("functions")) {
    const std::string name = name_in(row, "kernel") + '/' + name_in(row, "function");
    if (row.at("inlined") || names_a_compiler_helper(name)) continue;
    report.functions[name] += cell<uint64_t>(row, "calls");
  }
  report.tree = parse_tree(tables.at("tree"), false);
  report.tree_with_inlined = parse_tree(tables.at("tree"), true);
  return report;
}

std::vector<Report::Node> Report::nodes_at(const std::string& path) const {
  std::vector<Node> nodes = tree;
  std::erase_if(nodes, [&](const Node& node) { return node.path != path; });
  return nodes;
}

CallCounts Report::calls_by_path() const {
  CallCounts counts;
  for (const Node& node : tree) counts[node.path] += node.calls;
  return counts;
}

}  // namespace warpglass::test
