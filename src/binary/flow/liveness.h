#pragma once

#include "binary/flow/code_map.h"
#include "binary/flow/flow.h"

namespace warpglass::binary {

// The registers whose values a thread may still read, through all functions of a module. It follows
// direct calls and their returns, since the compiler's own functions keep to no calling convention.
// Where a call or a return leads to code that is not known, all are live. Refers to the flow.
class Liveness {
 public:
  Liveness(const CodeMap& map, const ModuleFlow& flow);

  // Before each instruction of a section of the flow.
  [[nodiscard]] std::vector<RegisterSet> in_section(uint32_t section) const;

 private:
  struct Node {
    RegisterSet reads;  // before any write
    RegisterSet kills;
    RegisterSet live_out;
    std::vector<uint32_t> previous;
  };
  class Linker;

  const ModuleFlow& flow_;
  RegisterSet named_elsewhere_;               // by all code of a module with shared functions
  std::map<uint32_t, uint32_t> first_nodes_;  // by section; each block has a node
  std::vector<Node> nodes_;
};

}  // namespace warpglass::binary
