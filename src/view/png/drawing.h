#pragma once

#include <string>
#include <vector>

#include "view/png/canvas.h"

// What the pictures of threads and of timelines have in common.
namespace warpglass::view {

// The page's light theme: see viewer/src/theme.css.
constexpr Rgb kPaper = 0xffffff;
constexpr Rgb kInk = 0x1a2030;
constexpr Rgb kFaintInk = 0x5b6478;
constexpr Rgb kRule = 0xd5d9e2;
constexpr Rgb kOther = 0x5b6478;
constexpr Rgb kWaiting = 0xb4bccb;
constexpr Rgb kFinished = 0xe2e5eb;
constexpr Rgb kDesk = 0xf3f4f8;
constexpr Rgb kBad = 0xb3261e;

// 1, 2 or 5 times a power of ten.
double round_step(double at_least);

// Where times lie across a picture.
struct TimeScale {
  int left;
  int width;
  double start_ns;
  double end_ns;

  // Times beyond the ends lie at the ends.
  [[nodiscard]] int x_of(double ns) const;
};

void draw_time_axis(Canvas& canvas, const TimeScale& scale, int top);
void draw_swatch(Canvas& canvas, int left, int baseline, Rgb colour);
void draw_caveats(Canvas& canvas, const std::vector<std::string>& caveats, int left, int baseline);

}  // namespace warpglass::view
