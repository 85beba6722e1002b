#pragma once

#include <fmt/format.h>

#include <chrono>
#include <string>

namespace warpglass::collect {

// Notices when measuring takes nearly all of a program's time, as it does with many short kernels.
class SlowdownWatch {
 public:
  using Clock = std::chrono::steady_clock;

  void add_kernel_time(std::chrono::nanoseconds time) { in_kernels_ += time; }

  // For each launch that held up the program. Gives a message for the user, once.
  std::string add_launch(Clock::time_point start, Clock::time_point end) {
    constexpr std::chrono::seconds kLeastHeldUp{2};
    constexpr uint64_t kLeastLaunches = 20;
    constexpr double kLeastFactor = 50;
    if (launches_++ != 0) in_program_ += start - last_end_;
    last_end_ = end;
    held_up_ += end - start;
    if (has_told_ || held_up_ < kLeastHeldUp || launches_ < kLeastLaunches) return "";
    const std::chrono::duration<double, std::milli> held_up = held_up_;
    const double factor = (held_up + in_program_) / (in_program_ + in_kernels_);
    const uint64_t launches = launches_;
    // Each stretch is judged by itself, since a program's start is seldom like the rest.
    *this = {};
    if (factor < kLeastFactor) return "";
    has_told_ = true;
    return fmt::format(
        "measuring makes the program about {:.0f} times slower: each launch takes {:.1f} ms.\n  "
        "Measure fewer with --launch-count N or --kernel REGEX, or use --counters=live.",
        factor, held_up.count() / static_cast<double>(launches));
  }

 private:
  uint64_t launches_ = 0;
  Clock::time_point last_end_;
  Clock::duration held_up_{};
  Clock::duration in_program_{};
  Clock::duration in_kernels_{};
  bool has_told_ = false;
};

}  // namespace warpglass::collect
