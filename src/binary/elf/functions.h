#pragma once

#include <string_view>
#include <vector>

#include "binary/elf/cubin.h"

namespace warpglass::binary {

struct FunctionRange {
  uint32_t symbol;  // its number
  uint32_t section;
  uint32_t begin;  // offsets in the section
  uint32_t end;
};

// Where a cubin's functions lie. A kernel's symbol also covers its private copies of functions;
// here it ends where the first of them begins. Refers to the cubin.
class FunctionIndex {
 public:
  explicit FunctionIndex(const Cubin& cubin);

  // By section, then offset.
  [[nodiscard]] const std::vector<FunctionRange>& all() const { return ranges_; }
  // Both give nullptr if there is none.
  [[nodiscard]] const FunctionRange* named(std::string_view symbol) const;
  [[nodiscard]] const FunctionRange* holding(uint32_t section, uint64_t offset) const;

 private:
  std::vector<FunctionRange> ranges_;
  std::map<std::string_view, size_t> by_name_;
};

}  // namespace warpglass::binary
