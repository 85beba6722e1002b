#pragma once

#include <vector>

#include "format/host/records.h"

namespace warpglass::host {

// Names the addresses, which are sorted, of one ELF file: by its symbol tables or those of its
// debug file in /usr/lib/debug, and with lines and inlined functions if it has DWARF. An address
// that lies in no symbol is left out, never given to the nearest one.
std::vector<format::host::Symbol> resolve_symbols(int descriptor, uint32_t module,
                                                  const std::vector<uint64_t>& addresses);

}  // namespace warpglass::host
