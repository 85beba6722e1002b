#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "instrument/probes/probes/puzzles.h"

namespace warpglass::test {

// The fields that probes/puzzles.cu should record for a thread, by figure.
inline std::map<std::string, std::vector<uint64_t>> puzzle_answers(unsigned block,
                                                                   unsigned thread) {
  const uint64_t seed = puzzles::scrambled(block * 1024 + thread + 1);
  const unsigned lane = thread % 32;
  const uint64_t value = seed >> lane << thread / 8;
  const auto wide = [](int count) { return static_cast<uint64_t>(count); };
  std::map<std::string, std::vector<uint64_t>> answers{
      {"arithmetic", {puzzles::arithmetic(seed)}},
      {"by_constants", {puzzles::by_constants(seed)}},
      {"by_variables", {puzzles::by_variables(seed)}},
      {"loops", {puzzles::loops(seed)}},
      {"nested", {puzzles::nested(seed)}},
      {"cases", {puzzles::cases(seed)}},
      {"bits",
       {wide(std::popcount(value)), wide(std::countl_zero(value)),
        wide((std::countr_zero(value) + 1) % 65), (value & 0xffff00ff) | (value >> 32 & 0xff00)}}};
  constexpr uint64_t kEveryThird = 0x49249249;
  if (lane % 3 == 0) {
    answers["together"] = {kEveryThird, kEveryThird & 0xffU << lane / 8 * 8,
                           kEveryThird & 0x55555555, thread - lane + 30};
  }
  return answers;
}

}  // namespace warpglass::test
