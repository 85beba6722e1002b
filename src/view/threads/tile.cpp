#include "view/threads/tile.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

namespace warpglass::view {

struct Draw {
  float uniform;
  float luck;  // the inverse of an exponential variate
};

namespace {

using profile::count_lanes;
using profile::for_each_lane;
using profile::kWarpSize;

// Of a column: what rounding leaves of a Cover's differences, and far less than any warp's life.
constexpr double kRoundingDust = 1e-9;

// In columns. The steps of a narrower run are not looked at.
constexpr double kWidestSummedRun = 3;

uint8_t in_255ths(double share) {
  return share > 0 ? static_cast<uint8_t>(std::clamp(share * 255 + 0.5, 1.0, 255.0)) : 0;
}

constexpr uint32_t kDraws = 4096;

// The same in every run, so that a picture is too.
std::array<Draw, kDraws> make_draws() {
  std::array<Draw, kDraws> draws;
  std::mt19937 random;
  const auto uniform = [&] { return (static_cast<float>(random() >> 16) + 0.5F) / 65536; };
  for (Draw& draw : draws) draw = {uniform(), -1 / std::log(uniform())};
  return draws;
}

const std::array<Draw, kDraws>& draws() {
  static const std::array<Draw, kDraws> kTable = make_draws();
  return kTable;
}

}  // namespace

// One warp's way through a tile: the inner loop of every picture. `x` counts the tile's columns.
class Tile::WarpScan {
 public:
  WarpScan(Tile& tile, const WarpData& data, std::span<const RowPart> parts)
      : tile_(tile),
        data_(data),
        parts_(parts),
        by_lane_(parts.size() > 4),
        next_draw_((parts[0].warp * 4099 + tile.first_column_) * 0x9E3779B1 >> 16) {
    const double stretch = data.stretch();
    column_ns_ = tile.column_ns_ / stretch;
    columns_in_ns_ = 1 / column_ns_;
    origin_ns_ = (tile.window_.start_ns - static_cast<double>(data.warp.start_ns)) / stretch;
    first_ns_ = clock_at(0);
    last_ns_ = clock_at(tile.columns_);
    for (const RowPart& part : parts) visible_ |= part.lanes;
    for (const RowPart& part : by_lane_ ? parts : parts.first(0)) {
      for_each_lane(part.lanes, [&](uint32_t lane) { cells_[lane] = cells_of(part); });
    }
    const uint64_t* finish_ns = data.finishes;
    for_each_lane(data.warp.finished_early, [&](uint32_t lane) {
      finished_ |= LaneMask{*finish_ns + 1 < first_ns_} << lane;
      finishing_ |= LaneMask{*finish_ns++ <= last_ns_ + 1} << lane;
    });
    finishing_ &= ~finished_;
  }

  // Counts the lanes as idle throughout. What they ran is taken off later.
  void add_lives() {
    const IndexedWarp& warp = data_.warp;
    const double from = x_at(0);
    const double to = x_at(as_double(warp.clock_ns != 0 ? warp.clock_ns : warp.elapsed_ns));
    const double share = static_cast<double>(count_lanes(visible_)) / count_lanes(warp.launched);
    tile_.warps_.add(from, to, share);
    const bool throughout = from == 0 && to == tile_.columns_;
    for (const RowPart& part : parts_) {
      Row& row = tile_.rows_[part.row];
      const uint32_t finished = count_lanes(part.lanes & finished_);
      const uint32_t unfinished = count_lanes(part.lanes & ~finished_ & ~finishing_);
      if (throughout) {
        row.finished.columns[0] += finished;
        row.unfinished.columns[0] += unfinished;
      } else {
        row.finished.add(from, to, finished);
        row.unfinished.add(from, to, unfinished);
      }
      for_each_lane(part.lanes & finishing_, [&](uint32_t lane) {
        const uint64_t finish_ns = data_.finish_ns(lane);
        row.unfinished.add(from, x_at(as_double(finish_ns)), 1);
        row.finished.add(x_at(as_double(finish_ns)), to, 1);
        tile_.totals_.waiting_ns += clipped(0, finish_ns);
        tile_.totals_.finished_ns += clipped(finish_ns, warp.clock_ns);
      });
    }
    add_idle(last_ns_ - first_ns_, visible_ & ~finishing_, finished_);
  }

  void add_runs() {
    if (data_.warp.clock_ns == 0) {
      // The probes took all its time, and it would not be seen otherwise.
      lanes_ = visible_;
      paint(tile_.node_slots_[0], 0, as_double(data_.warp.elapsed_ns));
      return flush();
    }
    const Run* const end = data_.runs.data() + data_.runs.size();
    for (const Run* run = data_.run_at(first_ns_ - (first_ns_ != 0 ? 1 : 0));
         run != end && run->start_ns <= last_ns_; ++run) {
      if ((run->lanes & visible_) != 0) add_run(*run);
    }
  }

 private:
  static double as_double(uint64_t ns) { return static_cast<double>(static_cast<int64_t>(ns)); }

  [[nodiscard]] double edge_ns(uint32_t x) const {
    return origin_ns_ + column_ns_ * (tile_.first_column_ + x);
  }
  [[nodiscard]] uint64_t clock_at(uint32_t x) const {
    return static_cast<int64_t>(std::clamp(edge_ns(x) + 0.5, 0.0, as_double(data_.warp.clock_ns)));
  }
  [[nodiscard]] double x_at(double clock_ns) const {
    return std::clamp<double>((clock_ns - edge_ns(0)) * columns_in_ns_, 0, tile_.columns_);
  }
  [[nodiscard]] uint64_t clipped(uint64_t from_ns, uint64_t to_ns) const {
    return std::clamp(to_ns, first_ns_, last_ns_) - std::clamp(from_ns, first_ns_, last_ns_);
  }
  [[nodiscard]] Cell* cells_of(const RowPart& part) const {
    return tile_.rows_[part.row].cells.data();
  }

  void add_idle(uint64_t ns, LaneMask lanes, LaneMask finished) {
    tile_.totals_.finished_ns += ns * count_lanes(lanes & finished);
    tile_.totals_.waiting_ns += ns * count_lanes(lanes & ~finished);
  }

  // A finished thread may still run an epilogue.
  void revive(LaneMask lanes, double from, double to) {
    for (const RowPart& part : parts_) {
      const double count = count_lanes(part.lanes & lanes);
      if (count == 0) continue;
      tile_.rows_[part.row].finished.add(from, to, -count);
      tile_.rows_[part.row].unfinished.add(from, to, count);
    }
  }

  void add_run(const Run& run) {
    lanes_ = run.lanes & visible_;
    LaneMask late = lanes_ & finished_;
    for_each_lane(lanes_ & finishing_, [&](uint32_t lane) {
      late |= LaneMask{run.start_ns >= data_.finish_ns(lane)} << lane;
    });
    add_idle(-clipped(run.start_ns, run.end_ns), lanes_, late);
    if (late != 0) revive(late, x_at(as_double(run.start_ns)), x_at(as_double(run.end_ns)));

    const bool is_narrow = as_double(run.end_ns - run.start_ns) <= kWidestSummedRun * column_ns_;
    if (is_narrow && run.start_ns > first_ns_ && run.end_ns < last_ns_ &&
        !data_.sums_of(run).empty()) {
      add_sums(run);
    } else {
      add_steps(run);
    }
  }

  // Its lanes run throughout, so only the place of its colours within it is lost.
  void add_sums(const Run& run) {
    const uint64_t count = count_lanes(lanes_);
    uint64_t* const running_ns = tile_.totals_.running_ns.data();
    const std::span<const NodeSum> sums = data_.sums_of(run);
    const auto drawn_ns = static_cast<int64_t>(as_double(run.end_ns - run.start_ns) *
                                               draws_[next_draw_ % kDraws].uniform);
    int64_t so_far_ns = 0;
    size_t chosen = 0;
    for (const NodeSum& sum : sums) {
      running_ns[sum.node] += sum.ns * count;
      chosen += (so_far_ns += sum.ns) <= drawn_ns ? 1 : 0;
    }
    if (so_far_ns == 0) return;
    const Slot slot = tile_.node_slots_[sums[chosen].node];
    const double to = x_at(as_double(run.end_ns));
    for (double from = x_at(as_double(run.start_ns)); from < to;) {
      const auto x = static_cast<int32_t>(from);
      add_to_column(x, static_cast<float>(std::min<double>(to, x + 1) - from), slot);
      from = x + 1;
    }
  }

  void add_to_column(uint32_t x, float time, Slot slot) {
    uint32_t draw = next_draw_;
    for_each_row([&, draws = draws_](Cell* cells, float count) {
      cells[x].add(time * count, slot, draws[draw++ % kDraws].luck);
    });
    next_draw_ = draw;
  }

  void add_steps(const Run& run) {
    const uint64_t count = count_lanes(lanes_);
    uint64_t* const running_ns = tile_.totals_.running_ns.data();
    const Slot* const slots = tile_.node_slots_.data();
    const std::span<const Step> steps = data_.steps_of(run);
    const Step* step = steps.data();
    const Step* const last = &steps.back();
    uint64_t now_ns = run.start_ns;
    while (step != last && now_ns + step->duration_ns() + 1 < first_ns_)
      now_ns += step++->duration_ns();
    while (now_ns <= last_ns_) {
      const uint64_t end_ns = step == last ? run.end_ns : now_ns + step->duration_ns();
      running_ns[step->node()] += clipped(now_ns, end_ns) * count;
      const bool inside = paint(slots[step->node()], as_double(now_ns), as_double(end_ns));
      if (step++ == last) break;
      now_ns = end_ns;
      if (!inside || now_ns < first_ns_) continue;
      // Nearly all steps are these, which lie within one column.
      const uint64_t column_end_ns = clock_at(column_ + 1);
      for (; step != last && now_ns + step->duration_ns() < column_end_ns; ++step) {
        const Step whole = *step;
        running_ns[whole.node()] += whole.duration_ns() * count;
        whole_ns_[slots[whole.node()]] += static_cast<int32_t>(whole.duration_ns());
        now_ns += whole.duration_ns();
      }
    }
    flush();
  }

  // Calls visit(cells, lanes) for the rows of the current run.
  template <typename Visit>
  void for_each_row(Visit visit) const {
    if (by_lane_) return for_each_lane(lanes_, [&](uint32_t lane) { visit(cells_[lane], 1.0F); });
    for (const RowPart& part : parts_) {
      if ((part.lanes & lanes_) != 0)
        visit(cells_of(part), static_cast<float>(count_lanes(part.lanes & lanes_)));
    }
  }

  // Gives whether the stretch ends in the tile, and so in the current column.
  bool paint(Slot slot, double from_ns, double to_ns) {
    const double from = x_at(from_ns);
    const double to = x_at(to_ns);
    if (to_ns <= edge_ns(0) || from == tile_.columns_) return false;
    const auto first = static_cast<uint32_t>(static_cast<int32_t>(from));
    const auto last = static_cast<uint32_t>(static_cast<int32_t>(to));
    if (first != column_) flush();
    column_ = first;
    is_flushed_ = false;
    parts_of_column_[slot] += static_cast<float>(std::min<double>(to, first + 1) - from);
    if (last == first) return true;

    flush();
    if (last > first + 1) {
      for_each_row([&, draws = draws_](Cell* cells, float count) {
        uint32_t draw = next_draw_;
        for (uint32_t x = first + 1; x < last; ++x)
          cells[x].add(count, slot, draws[draw++ % kDraws].luck);
        next_draw_ = draw;
      });
    }
    if (last == tile_.columns_) return false;
    column_ = last;
    is_flushed_ = false;
    parts_of_column_[slot] = static_cast<float>(to - last);
    return true;
  }

  void flush() {
    if (std::exchange(is_flushed_, true)) return;
    const auto scale = static_cast<float>(columns_in_ns_);
    std::array<float, kOtherSlot + 1> sums;
    float time = 0;
#pragma GCC unroll 9
    for (Slot slot = 0; slot <= kOtherSlot; ++slot) {
      sums[slot] = time += parts_of_column_[slot] + static_cast<float>(whole_ns_[slot]) * scale;
    }
    parts_of_column_ = {};
    whole_ns_ = {};
    if (time == 0) return;
    const float threshold = time * draws_[next_draw_ % kDraws].uniform;
    Slot chosen = 0;
#pragma GCC unroll 8
    for (Slot slot = 0; slot < kOtherSlot; ++slot) chosen += sums[slot] <= threshold ? 1 : 0;
    add_to_column(column_, time, chosen);
  }

  Tile& tile_;
  const WarpData& data_;
  std::span<const RowPart> parts_;
  bool by_lane_;  // its lanes are in so many rows that it is quicker to take them one by one
  std::array<Cell*, kWarpSize> cells_;
  const Draw* draws_ = draws().data();
  uint32_t next_draw_;

  // On the warp's clock: the picture's left edge, a column, and the tile's two ends.
  double origin_ns_;
  double column_ns_;
  double columns_in_ns_;
  uint64_t first_ns_;
  uint64_t last_ns_;

  LaneMask visible_ = 0;
  LaneMask finished_ = 0;   // before the tile
  LaneMask finishing_ = 0;  // within it

  // The current run's lanes, and by slot what it has spent in the current column.
  LaneMask lanes_ = 0;
  uint32_t column_ = 0;
  bool is_flushed_ = true;
  std::array<float, kOtherSlot + 1> parts_of_column_{};
  std::array<int32_t, kOtherSlot + 1> whole_ns_{};
};

void Tile::Cover::add(double from, double to, double weight) {
  for (const auto& [x, change] : {std::pair(from, weight), std::pair(to, -weight)}) {
    const auto column = static_cast<int32_t>(x);
    columns[column] += change * (column + 1 - x);
    columns[column + 1] += change * (x - column);
  }
}

void Tile::Cover::sum() {
  double total = 0;
  for (double& column : columns) {
    total += column;
    column = total > kRoundingDust ? total : 0;
  }
}

Tile::Tile(const Window& window, std::span<const Slot> node_slots, Picture& picture)
    : window_(window),
      node_slots_(node_slots),
      picture_(picture),
      column_ns_((window.end_ns - window.start_ns) / picture.width),
      totals_{std::vector<uint64_t>(node_slots.size())} {}

void Tile::start(uint32_t first_column) {
  first_column_ = first_column;
  columns_ = std::min(kColumns, picture_.width - first_column);
  rows_.assign(picture_.height, {});
  warps_ = {};
}

[[gnu::flatten]] void Tile::add_warp(const WarpData& data, std::span<const RowPart> parts) {
  WarpScan scan(*this, data, parts);
  scan.add_lives();
  scan.add_runs();
}

void Tile::finish() {
  warps_.sum();
  Activity* const activity = &picture_.activity[first_column_];
  for (uint32_t x = 0; x < columns_; ++x) activity[x].warps = static_cast<float>(warps_.columns[x]);
  for (uint32_t y = 0; y < picture_.height; ++y) {
    Row& row = rows_[y];
    row.unfinished.sum();
    row.finished.sum();
    const double share =
        1 / static_cast<double>(threads_in_row(window_, y, picture_.height).size());
    for (uint32_t x = 0; x < columns_; ++x) {
      const double unfinished = row.unfinished.columns[x];
      const double finished = row.finished.columns[x];
      if (unfinished + finished == 0) continue;
      const float running = row.cells[x].running;
      // That sum is a float, so what it leaves of the whole is known only roughly.
      const double waiting = unfinished - running > unfinished * 1e-4 ? unfinished - running : 0;
      picture_.pixels[size_t{y} * picture_.width + first_column_ + x] = {
          row.cells[x].slot(), in_255ths(running * share), in_255ths(waiting * share),
          in_255ths(finished * share)};
      activity[x].running_lanes += running;
      activity[x].unfinished_lanes += running + static_cast<float>(waiting);
    }
  }
}

void Tile::add_totals_to(LaneTotals& totals) const {
  for (size_t node = 0; node < totals.running_ns.size(); ++node) {
    totals.running_ns[node] += totals_.running_ns[node];
  }
  totals.waiting_ns += totals_.waiting_ns;
  totals.finished_ns += totals_.finished_ns;
}

}  // namespace warpglass::view
