// What the kernels with parameters compute: the collector's, the replay's, and those of
// tests/replay/program/kernels.cu. A block has one thread.

#include <cmath>

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>
#include <span>

#include "collect/memory/survey_layout.h"
#include "fake.h"
#include "replay/gpu_aids_layout.h"

namespace fake {
namespace {

using namespace warpglass;

uint64_t latest_ns = 0;

template <typename T>
std::span<T> items_at(uint64_t address, size_t count) {
  return {static_cast<T*>(on_host(address)), count};
}

void survey(const std::vector<uint64_t>& arguments) {
  const auto targets =
      items_at<collect::SurveyTarget>(arguments[2], static_cast<uint32_t>(arguments[3]));
  for (auto& region :
       items_at<collect::SurveyedRegion>(arguments[0], static_cast<uint32_t>(arguments[1]))) {
    for (const uint64_t word : items_at<uint64_t>(region.begin, (region.end - region.begin) / 8)) {
      region.checksum = 31 * region.checksum + word;
      for (size_t at = 0; word != 0 && at < targets.size(); ++at) {
        if (word >= targets[at].begin && word < targets[at].end) targets[at].pointer = word;
      }
    }
  }
}

void compare(std::span<replay::ComparedBytes> pairs) {
  for (replay::ComparedBytes& pair : pairs) {
    if (pair.size == 0 || std::memcmp(on_host(pair.one), on_host(pair.other), pair.size) == 0)
      continue;
    for (size_t at = 0; at < pair.size / 4; ++at) {
      const uint32_t bits = static_cast<uint32_t*>(on_host(pair.one))[at] ^
                            static_cast<uint32_t*>(on_host(pair.other))[at];
      pair.words += bits != 0 ? 1 : 0;
      pair.distance += std::bit_width(bits);
    }
  }
}

float grown(const std::string& kernel, float cell, uint64_t amount) {
  const float sum = cell + static_cast<float>(amount);
  if (kernel == "grow_roughly") return std::nextafter(sum, 1e9F);
  if (kernel == "grow_from_zero") return static_cast<float>(amount);
  if (kernel == "grow_wrongly") return -sum;
  if (kernel == "grow_in_any_order")
    return std::random_device()() % 2 == 0 ? sum : std::nextafter(sum, 1e9F);
  return sum;
}

}  // namespace

size_t parameters_of(CUfunction function) {
  if (function == nullptr) return 0;
  if (function->name == "warpglass_survey") return 4;
  return function->name == "warpglass_compare" ? 1 : function->name.starts_with("grow") ? 2 : 0;
}

std::vector<uint64_t> copy_of_arguments(CUfunction function, void** arguments) {
  std::vector<uint64_t> copy(arguments != nullptr ? parameters_of(function) : 0);
  for (size_t at = 0; at < copy.size(); ++at) {
    const bool is_count = function->name == "warpglass_survey" && at % 2 == 1;
    std::memcpy(&copy[at], arguments[at], is_count ? 4 : 8);
  }
  return copy;
}

// Each block takes a microsecond for each step by which it grows its cell.
uint64_t duration_ns(const KernelStart& start) {
  if (!start.function->name.starts_with("grow")) return 1;
  return start.blocks * start.arguments[1] * (start.function->name == "grow_quickly" ? 250 : 1000);
}

bool compute(const KernelStart& start) {
  const std::string& name = start.function->name;
  latest_ns = duration_ns(start);
  if (name == "warpglass_survey") survey(start.arguments);
  if (name == "warpglass_compare")
    compare(items_at<replay::ComparedBytes>(start.arguments[0], start.blocks));
  if (!name.starts_with("grow")) return true;
  uint64_t cells = start.arguments[0];
  if (name == "grow_through_pointer") cells = items_at<uint64_t>(cells, 1)[0];
  if (name == "grow_through_packed_pointer") cells = ~cells;
  if (!is_allocated(cells)) return false;
  for (float& cell : items_at<float>(cells, start.blocks))
    cell = grown(name, cell, start.arguments[1]);
  return true;
}

}  // namespace fake

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
CUresult cuEventElapsedTime(float* milliseconds, CUevent /*start*/, CUevent /*end*/) {
  return fake::give(milliseconds, static_cast<float>(fake::latest_ns) / 1e6F);
}
