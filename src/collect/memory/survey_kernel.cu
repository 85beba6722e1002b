// Reads regions of GPU memory, for their checksums and for the pointers in them.
#include "survey_layout.h"

using namespace warpglass::collect;

namespace {

// The last of `count` items whose key is at most `value`, or the first.
template <typename Item, typename Key>
__device__ Item& last_up_to(Item* items, uint32_t count, uint64_t value, Key key) {
  uint32_t low = 0;
  while (count - low > 1) {
    const uint32_t middle = low + (count - low) / 2;
    (key(items[middle]) <= value ? low : count) = middle;
  }
  return items[low];
}

// For each address it is a bijection, so a sum of them changes with any one word.
__device__ uint64_t mixed(uint64_t word, uint64_t address) {
  uint64_t bits = (word ^ address * 0x9e3779b97f4a7c15) * 0xd6e8feb86659fd93;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
  return bits ^ bits >> 32;
}

}  // namespace

extern "C" __global__ void warpglass_survey(SurveyedRegion* regions, uint32_t region_count,
                                            SurveyTarget* targets, uint32_t target_count) {
  SurveyedRegion& region = last_up_to(regions, region_count, blockIdx.x,
                                      [](const SurveyedRegion& each) { return each.first_block; });
  const uint64_t begin = region.begin;
  const uint64_t end = region.end;
  const uint64_t words_begin = min((begin + 7) / 8 * 8, end);
  const uint64_t words_end = max(end / 8 * 8, words_begin);
  const uint64_t from = words_begin + (blockIdx.x - region.first_block) * kSurveyBlockBytes;
  const uint64_t to = min(from + kSurveyBlockBytes, words_end);
  const uint64_t lowest = target_count != 0 ? targets[0].begin : 0;
  const uint64_t span = target_count != 0 ? targets[target_count - 1].end - lowest : 0;

  uint64_t sum = 0;
#pragma unroll 4
  for (uint64_t at = from + 8 * threadIdx.x; at < to; at += 8 * kSurveyThreads) {
    const uint64_t word = __ldg(reinterpret_cast<const unsigned long long*>(at));
    sum += mixed(word, at);
    if (word - lowest >= span) continue;
    SurveyTarget& target = last_up_to(targets, target_count, word,
                                      [](const SurveyTarget& each) { return each.begin; });
    if (word < target.end && target.pointer == 0) target.pointer = word;
  }
  if (blockIdx.x == region.first_block && threadIdx.x == 0) {
    const auto add_byte = [&](uint64_t at) { sum += mixed(*reinterpret_cast<uint8_t*>(at), at); };
    for (uint64_t at = begin; at < words_begin; ++at) add_byte(at);
    for (uint64_t at = words_end; at < end; ++at) add_byte(at);
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0U, sum, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(&region.checksum, sum);
}
