#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace warpglass::test {

// Calls by thread, under a name such as "kernel/caller/function" or "kernel/function".
using CallCounts = std::map<std::string, uint64_t>;

// What the tests read of `warpglass report --json`. Names come without their parameters, and the
// compiler's arithmetic helpers are left out.
struct Report {
  struct Launch {
    std::string kernel;
    std::string context;
    uint64_t threads = 0;
    double duration_ns = 0;
    bool complete = false;
    uint64_t records = 0;
  };

  struct Node {
    std::string path;
    std::string file;
    uint64_t line = 0;
    uint64_t calls = 0;
    double inclusive_ns = 0;
    bool inlined = false;
    bool folded = false;
  };

  static Report parse(const std::string& text);

  // One node for each call site that leads to this path.
  [[nodiscard]] std::vector<Node> nodes_at(const std::string& path) const;
  [[nodiscard]] CallCounts calls_by_path() const;

  bool complete = false;
  std::string findings;
  std::map<std::string, uint64_t> losses;
  std::vector<Launch> launches;  // those with records
  // These two are as if no inlined function were shown.
  std::vector<Node> tree;
  CallCounts functions;
  std::vector<Node> tree_with_inlined;
};

}  // namespace warpglass::test
