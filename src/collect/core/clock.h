#pragma once

#include <cstdint>
#include <ctime>

namespace warpglass::collect {

constexpr uint64_t kNsInSecond = 1'000'000'000;

inline timespec as_timespec(uint64_t ns) {
  return {static_cast<time_t>(ns / kNsInSecond), static_cast<long>(ns % kNsInSecond)};
}

inline uint64_t read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<uint64_t>(time.tv_sec) * kNsInSecond + static_cast<uint64_t>(time.tv_nsec);
}

// The clock of every record.
inline uint64_t now_ns() { return read_clock(CLOCK_MONOTONIC); }

inline int64_t realtime_offset_ns() {
  return static_cast<int64_t>(read_clock(CLOCK_REALTIME) - now_ns());
}

}  // namespace warpglass::collect
