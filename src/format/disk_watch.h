#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>

namespace warpglass::format {

// Keeps a recording from filling the disk, on which the program may need room too. It leaves 1 GiB
// free, or half of what was free at the start if that is less. For one thread at a time.
class DiskWatch {
 public:
  using Clock = std::chrono::steady_clock;

  struct Forecast {
    double bytes_per_second;
    double seconds_left;
  };

  explicit DiskWatch(const std::filesystem::path& folder);
  explicit DiskWatch(std::function<uint64_t()> free_bytes);

  // Whether these may be written. Once it has said no, it always does.
  bool admits(uint64_t bytes, Clock::time_point now = Clock::now());
  // Once, when the pace of each of the last three seconds would use up the room within an hour.
  std::optional<Forecast> take_forecast();

 private:
  void note_pace(uint64_t bytes, Clock::time_point now);

  std::function<uint64_t()> free_bytes_;
  uint64_t room_;
  uint64_t kept_free_;
  uint64_t unchecked_ = 0;  // since the disk was last asked
  bool is_full_ = false;
  Clock::time_point second_start_;
  uint64_t bytes_in_second_ = 0;
  int fast_seconds_ = 0;
  std::optional<Forecast> forecast_;
  bool has_told_ = false;
};

}  // namespace warpglass::format
