#include "base/progress.h"

#include <unistd.h>

#include <cstdio>

namespace warpglass {

using namespace std::chrono_literals;

Progress::Progress()
    : next_redraw_(std::chrono::steady_clock::now() + 1s),
      on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (shown_) std::fputs("\r\033[K", stderr);
}

void Progress::show(const std::string& status) {
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < next_redraw_) return;
  next_redraw_ = now + 100ms;
  shown_ = true;
  // The cursor goes back to the margin, so that a recorded program's output overwrites the line.
  std::fprintf(stderr, "\rwarpglass: %s\033[K\r", status.c_str());
}

}  // namespace warpglass
