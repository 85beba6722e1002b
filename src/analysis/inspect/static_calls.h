#pragma once

#include <set>

#include "analysis/inspect/inspection.h"
#include "binary/flow/code_map.h"

namespace warpglass::analysis {

// Who calls whom in one cubin.
class StaticCallGraph {
 public:
  explicit StaticCallGraph(binary::CodeMap map);

  struct Reach {
    std::vector<StaticCall> calls;
    std::set<uint32_t> sections;  // of the functions reached
    bool recursive = false;
  };
  // From the function at the start of a section.
  [[nodiscard]] Reach reach(uint32_t section) const;

 private:
  std::vector<Function> functions_;
  std::map<uint32_t, uint32_t> first_functions_;       // by section
  std::vector<std::map<uint32_t, uint32_t>> callees_;  // for each function, the sites by callee
};

}  // namespace warpglass::analysis
