#include "format/disk_watch.h"

#include <algorithm>
#include <utility>

namespace warpglass::format {

// Where the system does not tell, `available` is the largest number.
DiskWatch::DiskWatch(const std::filesystem::path& folder)
    : DiskWatch([folder] {
        std::error_code ignored;
        const std::filesystem::space_info space = std::filesystem::space(folder, ignored);
        return space.capacity == 0 ? UINT64_MAX : space.available;
      }) {}

DiskWatch::DiskWatch(std::function<uint64_t()> free_bytes)
    : free_bytes_(std::move(free_bytes)),
      room_(free_bytes_()),
      kept_free_(std::min(room_ / 2, uint64_t{1} << 30)) {
  room_ -= kept_free_;
}

bool DiskWatch::admits(uint64_t bytes, Clock::time_point now) {
  if (is_full_) return false;
  // Others write to it too, such as the job's other ranks.
  if (unchecked_ + bytes > std::min(room_ / 16, uint64_t{4} << 20)) {
    const uint64_t free = free_bytes_();
    room_ = free - std::min(free, kept_free_);
    unchecked_ = 0;
  }
  unchecked_ += bytes;
  is_full_ = unchecked_ > room_;
  note_pace(bytes, now);
  return !is_full_;
}

void DiskWatch::note_pace(uint64_t bytes, Clock::time_point now) {
  constexpr double kHour = 3600;
  constexpr int kLeastFastSeconds = 3;
  if (second_start_ == Clock::time_point()) second_start_ = now;
  bytes_in_second_ += bytes;
  const double seconds = std::chrono::duration<double>(now - second_start_).count();
  if (seconds < 1) return;
  const double pace = static_cast<double>(std::exchange(bytes_in_second_, 0)) / seconds;
  const double seconds_left = static_cast<double>(room_) / pace;
  second_start_ = now;
  fast_seconds_ = seconds_left < kHour ? fast_seconds_ + 1 : 0;
  if (fast_seconds_ == kLeastFastSeconds && !std::exchange(has_told_, true)) {
    forecast_ = {pace, seconds_left};
  }
}

std::optional<DiskWatch::Forecast> DiskWatch::take_forecast() {
  return std::exchange(forecast_, {});
}

}  // namespace warpglass::format
