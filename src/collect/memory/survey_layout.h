#pragma once

#include <cstdint>

// What the host and survey_kernel.cu share.
namespace warpglass::collect {

constexpr uint32_t kSurveyThreads = 256;
constexpr uint64_t kSurveyBlockBytes = 128 << 10;

// A region whose words are read.
struct SurveyedRegion {
  uint64_t begin;
  uint64_t end;
  uint64_t first_block;
  unsigned long long checksum;
};

// A region into which those words may point. They are in the order of their addresses.
struct SurveyTarget {
  uint64_t begin;
  uint64_t end;
  uint64_t pointer;  // one that was found, or 0
};

}  // namespace warpglass::collect
