#pragma once

#include <set>

#include "base/bytes.h"

// Cubins with zeros in place of what no reader of a profile needs. Each section keeps its number,
// place and size. Of a cubin that cannot be read, only zeros remain.
namespace warpglass::binary {

// Without the PTX text that -lineinfo and -G leave in it, and the tables that lead into that text.
Bytes without_ptx_text(Bytes cubin);

// Only the names, the line tables, the functions' attributes, and the code of these sections. So no
// other code, no constants or strings of the program, and no compiler flags.
Bytes only_names_and_lines(ByteView cubin, const std::set<uint32_t>& code_sections);

}  // namespace warpglass::binary
