#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

// DWARF line programs of versions 2 to 5, with CUDA's extension for inlined code. libdw reads them
// too, but it cannot go into the collector, which is a shared library.
namespace warpglass::binary {

// A file as the compiler saw it. Compilers that do not note its size and time give 0.
struct CompiledFile {
  std::string path;
  uint64_t bytes = 0;
  uint64_t modified_s = 0;  // since 1970
};

struct LineProgram {
  struct Row {
    uint64_t address = 0;
    uint64_t file = 1;  // counted from 1
    uint32_t line = 1;
    uint64_t call_row = 0;     // counted from 1 in its sequence; 0 if the code was not inlined
    uint64_t name_offset = 0;  // of the inlined function, from the first name
    bool ends_sequence = false;
  };
  std::vector<CompiledFile> files;
  std::vector<Row> rows;
  std::optional<uint32_t> first_name;  // in .debug_str, if the unit has inlined functions
  // The unit's bytes between its length and its instructions, if encode_sequence() suits those.
  ByteView head;
};

// The first address stands at kAddressInSequence, where it needs a relocation.
Bytes encode_sequence(std::span<const LineProgram::Row> rows);
constexpr size_t kAddressInSequence = 3;

// The units of a relocated .debug_line section, up to the first that is damaged.
// Version 5 keeps its files' names in .debug_line_str.
void visit_line_programs(ByteView section, ByteView names,
                         const std::function<void(LineProgram)>& visit);

}  // namespace warpglass::binary
