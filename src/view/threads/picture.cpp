#include "view/threads/picture.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <future>

#include "base/cores.h"
#include "view/threads/tile.h"

namespace warpglass::view {
namespace {

// The warps that reach into each tile, each as its stretch of a list of parts.
using WarpsByTile = std::vector<std::vector<std::span<const RowPart>>>;

std::vector<RowPart> row_parts(const Window& window, uint32_t height) {
  std::vector<RowPart> parts;
  for (uint32_t row = 0; row < height; ++row) {
    for_each_warp(threads_in_row(window, row, height), [&](uint32_t warp, LaneMask lanes) {
      parts.push_back({warp, row, lanes});
    });
  }
  if (!std::ranges::is_sorted(parts, {}, &RowPart::warp))
    std::ranges::sort(parts, {}, &RowPart::warp);
  return parts;
}

WarpsByTile warps_by_tile(const LaunchIndex& index, const Window& window, uint32_t width,
                          std::span<const RowPart> parts) {
  WarpsByTile tiles((width + Tile::kColumns - 1) / Tile::kColumns);
  const double tile_ns = (window.end_ns - window.start_ns) / width * Tile::kColumns;
  const auto tile_at = [&](uint64_t ns, double beyond) {
    const double tile = (static_cast<double>(ns) - window.start_ns) / tile_ns + beyond;
    return static_cast<size_t>(std::clamp(tile, 0.0, static_cast<double>(tiles.size())));
  };
  while (!parts.empty()) {
    size_t count = 1;
    while (count < parts.size() && parts[count].warp == parts[0].warp) ++count;
    const IndexedWarp& warp = index.warps()[parts[0].warp];
    const size_t end = tile_at(warp.start_ns + warp.elapsed_ns, 1);
    for (size_t tile = tile_at(warp.start_ns, 0); tile < end; ++tile) {
      tiles[tile].push_back(parts.first(count));
    }
    parts = parts.subspan(count);
  }
  return tiles;
}

// A login node's other users want cores too.
int cores_to_use() {
  constexpr unsigned kMost = 8;
  return static_cast<int>(std::min(usable_cores(), kMost));
}

}  // namespace

std::span<const ThreadCode> threads_in_row(const Window& window, uint32_t row, uint32_t height) {
  const size_t first = window.threads.size() * row / height;
  return window.threads.subspan(first, window.threads.size() * (row + 1) / height - first);
}

uint32_t affordable_width(const LaunchIndex& index, const Window& window, uint32_t width) {
  constexpr double kManySteps = 10e6;
  constexpr size_t kManyThreads = 40'000;
  if (window.threads.size() > kManyThreads) return (width + 1) / 2;
  double steps = 0;
  for_each_warp(window.threads, [&](uint32_t place, LaneMask lanes) {
    const IndexedWarp& warp = index.warps()[place];
    const auto start_ns = static_cast<double>(warp.start_ns);
    const auto life_ns = static_cast<double>(warp.elapsed_ns);
    const double shown_ns =
        std::min(start_ns + life_ns, window.end_ns) - std::max(start_ns, window.start_ns);
    steps += std::max(shown_ns, 0.0) / life_ns * warp.steps * profile::count_lanes(lanes) /
             profile::kWarpSize;
  });
  return steps > kManySteps ? (width + 1) / 2 : width;
}

Picture draw_picture(const LaunchIndex& index, const Window& window,
                     std::span<const Slot> node_slots, uint32_t width, uint32_t height) {
  height = std::min<size_t>(height, window.threads.size());
  Picture picture{width,
                  height,
                  std::vector<Pixel>(size_t{width} * height),
                  std::vector<Activity>(width),
                  {std::vector<uint64_t>(node_slots.size())}};
  const std::vector<RowPart> parts = row_parts(window, height);
  const WarpsByTile warps = warps_by_tile(index, window, width, parts);

  std::atomic<uint32_t> next = 0;
  const auto draw_tiles = [&](Tile& tile) {
    for (uint32_t at = next++; at < warps.size(); at = next++) {
      tile.start(at * Tile::kColumns);
      for (const auto warp : warps[at]) tile.add_warp(index.data(warp[0].warp), warp);
      tile.finish();
    }
  };
  std::deque<Tile> tiles;
  std::vector<std::future<void>> workers;
  for (int core = cores_to_use(); core > 0; --core) {
    workers.push_back(std::async(std::launch::async, draw_tiles,
                                 std::ref(tiles.emplace_back(window, node_slots, picture))));
  }
  for (std::future<void>& worker : workers) worker.get();
  for (const Tile& tile : tiles) tile.add_totals_to(picture.totals);
  return picture;
}

Bytes encode_picture(const LaunchIndex& index, const Window& window, const Picture& picture) {
  using profile::kWarpSize;
  Bytes body;
  append_varints(
      body, {picture.width, picture.height, picture.totals.waiting_ns, picture.totals.finished_ns});
  for (const uint64_t ns : picture.totals.running_ns) append_varint(body, ns);
  for (uint32_t row = 0; row < picture.height; ++row) {
    const ThreadCode thread = threads_in_row(window, row, picture.height).front();
    const IndexedWarp& warp = index.warps()[thread / kWarpSize];
    append_varints(body,
                   {warp.block, uint64_t{warp.warp} * kWarpSize + thread % kWarpSize, warp.sm});
  }
  append_bytes(body, view_of(std::span(picture.activity)));
  append_bytes(body, view_of(std::span(picture.pixels)));
  return body;
}

}  // namespace warpglass::view
