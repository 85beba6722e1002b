#pragma once

#include "binary/flow/code_map.h"
#include "binary/flow/flow.h"

namespace warpglass::test {

// binary::read_flow, with a cache of the tests' own.
binary::ModuleFlow read_flow_apart(ByteView cubin, const std::vector<uint32_t>& sections);

// A test image with the flow of all its sections.
struct Analysed {
  explicit Analysed(const std::string& image);

  [[nodiscard]] const binary::CodeSection& section_of(const std::string& kernel) const;

  Bytes bytes;
  binary::Cubin cubin;
  binary::CodeMap map;
  binary::ModuleFlow flow;
};

// What nvdisasm's own analysis says of one instruction.
struct Marks {
  binary::RegisterSet reads;
  binary::RegisterSet writes;
  binary::RegisterSet kept;  // live, and neither read nor written
};

// By the name of the section. The padding at its end is left out.
std::map<std::string, std::vector<Marks>> marks_of(ByteView cubin);

// "R4 R5 UR8 P0"
std::string names_of(const binary::RegisterSet& registers);

}  // namespace warpglass::test
