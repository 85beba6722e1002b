#pragma once

#include <chrono>
#include <string>

namespace warpglass {

// One self-erasing status line on stderr. It shows only on a terminal, and only for work that has
// taken over a second.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Cheap enough to call often: it redraws at most ten times a second.
  void show(const std::string& status);

 private:
  std::chrono::steady_clock::time_point next_redraw_;
  bool on_terminal_;
  bool shown_ = false;
};

}  // namespace warpglass
