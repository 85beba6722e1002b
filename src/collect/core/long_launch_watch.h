#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <vector>

namespace warpglass::collect {

// Warns the user, once, of a launch that runs alone and does not end. Safe to share.
class LongLaunchWatch {
 public:
  void begin(const std::vector<std::string>& symbols);
  void end() { begin({}); }
  // To be called now and then, by another thread than the one that is held up.
  void check();

 private:
  std::mutex mutex_;
  std::string symbol_;  // of the launch's first kernel; empty between launches
  std::chrono::steady_clock::time_point start_;
  bool has_told_ = false;
};

}  // namespace warpglass::collect
