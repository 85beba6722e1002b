#pragma once

#include <span>

#include "format/probes/probe_records.h"

namespace warpglass::collect {

struct LaunchSize {
  uint64_t blocks = 0;
  uint64_t warps = 0;

  auto operator<=>(const LaunchSize&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Where one figure of one launch lies in the buffer, in 64-bit words. The other side of this is
// include/warpglass/probe/storage.cuh.
struct FigureRegion {
  const Figure* figure = nullptr;
  size_t start = 0;
  uint32_t rows = 0;  // of one copy; or the records that fit
  uint32_t copies = 1;

  [[nodiscard]] size_t row_words() const;
  [[nodiscard]] size_t words() const;
  // Those that a launch needs to be 0, and that are fetched after it. Records only have their
  // count.
  [[nodiscard]] size_t cleared_words() const;

  // Adds what the launch left in those words to a kernel's totals, and gives its own total. `lost`
  // is as in format::FigureValues.
  uint64_t add_to(std::span<const uint64_t> fetched, std::vector<uint64_t>& totals,
                  uint64_t& lost) const;
};

// A figure by warp or block has at most this many values in a launch.
constexpr size_t kMostFigureWords = size_t{1} << 22;

// The regions of the files' figures, in order, from the word `start` on. They refer to `files`.
std::vector<FigureRegion> lay_out_figures(std::span<const format::ProbedFile> files,
                                          LaunchSize size, size_t record_bytes, size_t start);

}  // namespace warpglass::collect
