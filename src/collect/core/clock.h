#pragma once

#include <cstdint>
#include <ctime>

namespace warpglass::collect {

inline uint64_t read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec);
}

// The clock of every record.
inline uint64_t now_ns() { return read_clock(CLOCK_MONOTONIC); }

}  // namespace warpglass::collect
