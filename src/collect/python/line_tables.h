#pragma once

#include <cstdint>

#include "base/bytes.h"

// The two forms of a code object's co_linetable. Each function gives the line of the instruction
// at an offset in bytes, or 0 if it has none. They take any bytes, since a table may be read while
// it is being freed.
namespace warpglass::collect::python {

// Python 3.10.
uint32_t line_in_pairs(ByteView table, int64_t first_line, int64_t offset);
// Python 3.11 and later.
uint32_t line_in_locations(ByteView table, int64_t first_line, int64_t offset);

}  // namespace warpglass::collect::python
