#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

namespace warpglass::test {

// The index of the instruction at the offset that ends a line of a listing.
inline size_t target_of(const std::string& line) {
  return std::stoul(line.substr(line.rfind("0x")), nullptr, 16) / 16;
}

inline std::string without_reuse(std::string line) {
  while (line.find(".reuse") != std::string::npos) line.erase(line.find(".reuse"), 6);
  return line;
}

// Whether `moved` is `original`, or is that with the offset to which its own offset now branches.
// The section starts at index `start` of the listing `code`.
inline bool does_the_same(const std::string& moved, const std::string& original,
                          const std::vector<std::string>& code, size_t start = 0) {
  if (without_reuse(moved) == without_reuse(original)) return true;
  const size_t number = original.rfind("0x");
  if (number == std::string::npos || moved.rfind("0x") != number ||
      moved.compare(0, number, original, 0, number) != 0) {
    return false;
  }
  // A return address counts from the section's start, whereas a listing's targets count from its
  // own.
  const size_t base = original.find("MOV") != std::string::npos ? start : 0;
  return base + target_of(original) < code.size() &&
         code[base + target_of(original)] ==
             fmt::format("BRA {:#x}", 16 * (base + target_of(moved)));
}

}  // namespace warpglass::test
