#pragma once

#include <vector>

#include "view/threads/colours.h"
#include "view/threads/row_order.h"

namespace warpglass::view {

// A part of the thread view. Times count from the launch's start.
struct Window {
  std::span<const ThreadCode> threads;
  double start_ns = 0;
  double end_ns = 1;
};

// The shares are of the pixel's area, in 255ths. None is rounded to 0, so nothing disappears.
struct Pixel {
  Slot slot;  // one of those that ran here, each as often as its share of the running
  uint8_t running;
  uint8_t waiting;
  uint8_t finished;
};

// Means over a column's time.
struct Activity {
  float running_lanes = 0;
  float unfinished_lanes = 0;
  float warps = 0;
};

// Summed over threads, on the corrected clock, as in the report.
struct LaneTotals {
  std::vector<uint64_t> running_ns;  // by node
  uint64_t waiting_ns = 0;
  uint64_t finished_ns = 0;
};

struct Picture {
  static constexpr uint32_t kMaxSide = 4096;

  uint32_t width = 0;
  uint32_t height = 0;
  std::vector<Pixel> pixels;  // row by row
  std::vector<Activity> activity;
  LaneTotals totals;
};

// The threads of one of a picture's rows.
std::span<const ThreadCode> threads_in_row(const Window& window, uint32_t row, uint32_t height);

// Half of `width` for a window with so many threads or steps that a zoom would lag.
uint32_t affordable_width(const LaunchIndex& index, const Window& window, uint32_t width);

// Adds up every step of every thread in the window: nothing is sampled. It has fewer rows than
// `height` if there are fewer threads.
Picture draw_picture(const LaunchIndex& index, const Window& window,
                     std::span<const Slot> node_slots, uint32_t width, uint32_t height);

// As viewer/src/threads/picture_bytes.ts reads it. Varints: width, height, waiting, finished, each
// node's running; for each row its first thread's block, number and SM. Then each column's
// Activity, and the pixels.
Bytes encode_picture(const LaunchIndex& index, const Window& window, const Picture& picture);

}  // namespace warpglass::view
