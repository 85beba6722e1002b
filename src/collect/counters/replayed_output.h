#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpglass::collect {

// What one run printed, given what `runs` runs did. Lines that do not come a multiple of that many
// times, such as those of other host threads, all stay.
std::string printed_once(std::string_view text, uint32_t runs);

// A replayed kernel's memory is restored, but its printf prints in every pass. While this lives
// it holds back stdout, and then it passes on one run's share.
class ReplayedOutput {
 public:
  explicit ReplayedOutput(uint32_t runs);
  ReplayedOutput(const ReplayedOutput&) = delete;
  ReplayedOutput& operator=(const ReplayedOutput&) = delete;
  ~ReplayedOutput();

  void add_run() { ++runs_; }

 private:
  uint32_t runs_;
  int held_;
  int original_;
};

}  // namespace warpglass::collect
