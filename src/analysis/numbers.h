#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

namespace warpglass::analysis {

inline std::optional<double> ratio(uint64_t part, uint64_t whole) {
  if (whole == 0) return std::nullopt;
  return static_cast<double>(part) / static_cast<double>(whole);
}

// A metric as a count; unknown if it cannot be one.
inline std::optional<uint64_t> whole(std::optional<double> value) {
  if (!value || !(*value >= 0 && *value < 1e18)) return std::nullopt;
  return std::llround(*value);
}

}  // namespace warpglass::analysis
