#pragma once

#include <string>

#include "binary/flow/code_map.h"

// The signs by which machine code shows that it may wait for another kernel or for the host.
namespace warpglass::binary {

// Whether this instruction can give another value each time, although its thread gets nothing done.
// A kernel polls if one of its loops has such an instruction.
bool watches_memory(uint32_t sm, const CodeSection& section, size_t index);

// Whether a kernel is known to poll only for its own earlier blocks. So do the sorts and scans of
// CUB, which Thrust and PyTorch use, and the matrix products of cuBLAS.
bool waits_only_for_itself(const std::string& symbol);

}  // namespace warpglass::binary
