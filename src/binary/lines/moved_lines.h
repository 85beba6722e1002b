#pragma once

#include "binary/elf/cubin.h"

namespace warpglass::binary {

// Some or all of a section's instructions, in their order. It has an offset for each original one
// and for their end: where the first that was copied from there on stands.
using CodeCopy = std::vector<uint32_t>;

// Gives source lines to the copies in each section, which follow the original and each other, as
// nvdisasm shows them.
void add_lines_of_copies(Cubin& cubin, const std::map<uint32_t, std::vector<CodeCopy>>& copies);

}  // namespace warpglass::binary
