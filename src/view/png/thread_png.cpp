#include "view/png/thread_png.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "view/png/drawing.h"

namespace warpglass::view {
namespace {

using analysis::count_text;

constexpr int kWidth = 1600, kHeight = 900;
constexpr int kLeft = 110, kPlotWidth = 1130;
constexpr int kStripTop = 92, kStripHeight = 80;
constexpr int kTop = 184, kPlotHeight = 660;
constexpr int kLegendLeft = kLeft + kPlotWidth + 28, kLegendRight = kWidth - 24;

Rgb colour_of(Slot slot) { return slot < kOtherSlot ? kPalette[slot] : kOther; }

// As shade() in viewer/src/threads/shade.ts, which gives the reasons.
Rgb shade(const Pixel& pixel) {
  const double idle = pixel.waiting + pixel.finished;
  const double alive = idle + pixel.running;
  if (alive == 0) return kPaper;
  Rgb colour = blend(kFinished, kWaiting, idle > 0 ? pixel.waiting / idle : 0);
  const double cover = std::min(alive / 255, 1.0);
  const double floor = 0.6 - 0.35 * cover;
  if (pixel.running != 0) {
    colour = blend(colour, colour_of(pixel.slot),
                   std::lerp(floor, 1.0, std::sqrt(pixel.running / alive)));
  }
  return blend(kPaper, colour, 0.75 + 0.25 * cover);
}

void draw_frame(Canvas& canvas, int top, int height) {
  canvas.fill(kLeft - 1, top - 1, kPlotWidth + 2, height + 2, kRule);
  canvas.fill(kLeft, top, kPlotWidth, height, kPaper);
}

void draw_threads(Canvas& canvas, const Picture& picture) {
  draw_frame(canvas, kTop, kPlotHeight);
  for (int y = 0; y < kPlotHeight; ++y) {
    const Pixel* row = &picture.pixels[size_t{picture.height} * y / kPlotHeight * picture.width];
    for (int x = 0; x < kPlotWidth; ++x) canvas.fill(kLeft + x, kTop + y, 1, 1, shade(row[x]));
  }
}

void draw_activity(Canvas& canvas, const Picture& picture) {
  draw_frame(canvas, kStripTop, kStripHeight);
  const float most_warps = std::ranges::max(picture.activity, {}, &Activity::warps).warps;
  const float most_lanes = std::max(most_warps * profile::kWarpSize, 1.0F);
  for (int x = 0; x < kPlotWidth; ++x) {
    const Activity& activity = picture.activity[x];
    for (const auto& [lanes, colour] : {std::pair(activity.warps * profile::kWarpSize, kFinished),
                                        std::pair(activity.unfinished_lanes, kWaiting),
                                        std::pair(activity.running_lanes, kInk)}) {
      const auto height = static_cast<int>(std::ceil(lanes / most_lanes * (kStripHeight - 1)));
      canvas.fill(kLeft + x, kStripTop + kStripHeight - height, 1, height, colour);
    }
  }
  const Canvas::Pen pen{kFaintInk, 12, 1};
  canvas.write(analysis::counted(std::lround(most_warps), "warp"), kLeft - 8, kStripTop + 10, pen);
  canvas.write("0", kLeft - 8, kStripTop + kStripHeight, pen);
  canvas.write("Lanes over time: running (dark),", kLegendLeft, kStripTop + 14, {kFaintInk, 13});
  canvas.write("waiting and finished", kLegendLeft, kStripTop + 32, {kFaintInk, 13});
}

void draw_thread_axis(Canvas& canvas, const LaunchIndex& index, std::span<const ThreadCode> threads,
                      Order order) {
  const auto step = static_cast<size_t>(round_step(static_cast<double>(threads.size()) / 10));
  for (size_t row = 0; row < threads.size(); row += step) {
    const int y = kTop + static_cast<int>(row * kPlotHeight / threads.size());
    const uint32_t sm = index.warps()[threads[row] / profile::kWarpSize].sm;
    canvas.fill(kLeft - 6, y, 6, 1, kFaintInk);
    canvas.write(order == Order::kSm ? fmt::format("SM {}", sm) : count_text(row), kLeft - 10,
                 y + 5, {kFaintInk, 13, 1});
  }
}

void draw_legend(Canvas& canvas, const LaunchView& view, const LaneTotals& totals, uint32_t depth) {
  const std::vector<Slot> node_slots = node_slots_at_depth(view.index.nodes(), depth, view.slots);
  std::array<uint64_t, kOtherSlot + 1> slot_ns{};
  for (size_t node = 0; node < node_slots.size(); ++node)
    slot_ns[node_slots[node]] += totals.running_ns[node];
  const uint64_t all_ns =
      std::reduce(slot_ns.begin(), slot_ns.end(), totals.waiting_ns + totals.finished_ns);

  int y = kTop + 12;
  const auto heading = [&](std::string_view text) {
    canvas.write(text, kLegendLeft, y, {kFaintInk, 13});
    y += 26;
  };
  const auto share = [&](uint64_t ns) {
    const auto part = analysis::ratio(ns, all_ns);
    return part ? fmt::format("{:.1f}%", *part * 100) : "";
  };
  const auto entry = [&](Rgb colour, std::string_view name, std::string_view figure) {
    draw_swatch(canvas, kLegendLeft, y, colour);
    canvas.write(name, kLegendLeft + 24, y, {kInk, 14, 0, kLegendRight - kLegendLeft - 84});
    canvas.write(figure, kLegendRight, y, {kInk, 14, 1});
    y += 26;
  };
  heading(fmt::format("Running, at call depth {}", depth));
  const auto owners = slot_owners(view.index.nodes(), depth, view.slots);
  std::array<Slot, kOtherSlot> by_time;
  std::iota(by_time.begin(), by_time.end(), 0);
  std::ranges::stable_sort(by_time, std::greater(), [&](Slot slot) { return slot_ns[slot]; });
  for (const Slot slot : by_time) {
    if (!owners[slot]) continue;
    const profile::SourceFunction& function = view.code.function(*owners[slot]);
    entry(kPalette[slot],
          analysis::short_name(function.name, 80) + (function.inlined ? " (inlined)" : ""),
          share(slot_ns[slot]));
  }
  if (slot_ns[kOtherSlot] != 0) entry(kOther, "other functions", share(slot_ns[kOtherSlot]));
  y += 14;
  heading("Idle");
  const bool makes_calls = deepest(view.index.nodes()) > 0;
  entry(kWaiting, "waiting for other lanes", makes_calls ? share(totals.waiting_ns) : "unknown");
  entry(kFinished, "finished before its warp", share(totals.finished_ns));
  entry(kPaper, "not on an SM", "");
  y += 14;
  heading("Shares are of the threads' time on an SM.");
  y -= 8;
  heading("The paler a colour, the more lanes idle.");
  y -= 8;
  if (!makes_calls) heading("Without calls, waiting cannot be seen.");
}

}  // namespace

Bytes make_thread_png(LaunchView& view, const ThreadLook& look,
                      const std::vector<std::string>& caveats) {
  const LaunchIndex& index = view.index;
  const Order order = look.order;
  const uint32_t depth = look.depth_in(index.nodes());
  const Window window = view.whole(order);
  const Picture picture =
      draw_picture(index, window, node_slots_at_depth(index.nodes(), depth, view.slots), kPlotWidth,
                   kPlotHeight);
  Canvas canvas(kWidth, kHeight, kPaper);
  canvas.write(analysis::short_name(view.code.function(view.launch.kernel).name, 120), kLeft, 44,
               {kInk, 24, 0, kLegendRight - kLeft});
  canvas.write(
      fmt::format("Launch {}: {}, ordered by {}, over {} with the probes",
                  view.launch.extent.number, analysis::counted(index.threads(), "traced thread"),
                  order == Order::kSm ? "SM" : kOrderNames[static_cast<size_t>(order)],
                  analysis::duration_text(index.duration_ns())),
      kLeft, 70, {kFaintInk, 15});
  draw_activity(canvas, picture);
  draw_threads(canvas, picture);
  draw_time_axis(canvas, {kLeft, kPlotWidth, 0, window.end_ns}, kTop + kPlotHeight);
  draw_thread_axis(canvas, index, window.threads, order);
  draw_legend(canvas, view, picture.totals, depth);
  draw_caveats(canvas, caveats, kLeft, kHeight - 10);
  return canvas.png();
}

}  // namespace warpglass::view
