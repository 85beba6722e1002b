#include "view/png/drawing.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "analysis/wording.h"

namespace warpglass::view {

double round_step(double at_least) {
  const double power = std::pow(10, std::floor(std::log10(std::max(at_least, 1.0))));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= at_least) return factor * power;
  }
  return 10 * power;
}

int TimeScale::x_of(double ns) const {
  return left +
         static_cast<int>(std::clamp((ns - start_ns) / (end_ns - start_ns), 0.0, 1.0) * width);
}

void draw_time_axis(Canvas& canvas, const TimeScale& scale, int top) {
  const double step = round_step((scale.end_ns - scale.start_ns) / 10);
  const int unit = std::min(static_cast<int>(std::log10(std::max(step * 10, scale.end_ns))) / 3, 3);
  for (auto tick = static_cast<int64_t>(std::ceil(scale.start_ns / step));
       tick * step <= scale.end_ns; ++tick) {
    const int x = scale.x_of(tick * step);
    canvas.fill(x, top, 1, 6, kFaintInk);
    canvas.write(fmt::format("{:.12g} {}", tick * step / std::pow(1000, unit),
                             std::array{"ns", "µs", "ms", "s"}[unit]),
                 x, top + 22, {kFaintInk, 13, 0.5});
  }
}

void draw_swatch(Canvas& canvas, int left, int baseline, Rgb colour) {
  canvas.fill(left, baseline - 13, 16, 16, kRule);
  canvas.fill(left + 1, baseline - 12, 14, 14, colour);
}

void draw_caveats(Canvas& canvas, const std::vector<std::string>& caveats, int left, int baseline) {
  const std::string text = analysis::printable(fmt::to_string(fmt::join(caveats, " ")));
  canvas.write(analysis::shortened(text, 220), left, baseline, {kInk, 12});
}

}  // namespace warpglass::view
