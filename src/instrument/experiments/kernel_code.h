#pragma once

#include <vector>

#include "binary/sass/instruction.h"
#include "instrument/experiments/roles.h"

namespace warpglass::instrument::limiter {

// A set of a kernel's instructions, by index.
using Selection = std::vector<bool>;

// One instruction, with its neighbours in the flow of control.
struct Node {
  binary::Instruction bits;
  binary::Operation operation;
  Role role = Role::kUnsupported;
  bool reachable = false;
  bool relocated = false;  // the driver writes into it
  // A call leads into its callee, and a return to the instruction after every call.
  std::vector<uint32_t> next;
  std::vector<uint32_t> previous;
};

using KernelCode = std::vector<Node>;

// Of the kernel that starts a section. Throws Error if the flow does not fit the bytes.
KernelCode link_code(ByteView section, const binary::SectionFlow& flow);

}  // namespace warpglass::instrument::limiter
