#pragma once

#include "binary/lines/line_program.h"

namespace warpglass::binary {

// Finds the names of inlined functions in .debug_str. Each unit counts from its own first name, and
// nvlink joins the names of several without noting where those now are. But each offset must hit
// the start of a name, and the units keep their order, which nearly always leaves one way. Refers
// to the section.
class InlinedNames {
 public:
  InlinedNames(ByteView section, const std::vector<LineProgram>& units);

  // Empty where it is not certain.
  [[nodiscard]] std::string_view name(size_t unit, uint64_t offset) const;

 private:
  ByteView section_;
  // For each unit, the least and the greatest offset at which its names can start.
  std::vector<uint64_t> earliest_, latest_;
};

// The NUL-terminated text at `offset`; empty outside the table.
std::string_view text_at(ByteView table, uint64_t offset);

}  // namespace warpglass::binary
