#pragma once

#include <algorithm>
#include <array>

#include "view/threads/picture.h"

namespace warpglass::view {

// Some lanes of a warp that share a row of the picture.
struct RowPart {
  uint32_t warp;
  uint32_t row;
  LaneMask lanes;
};

// The sums for some neighbouring columns of a picture, few enough to stay in a core's cache.
class Tile {
 public:
  static constexpr uint32_t kColumns = 64;

  Tile(const Window& window, std::span<const Slot> node_slots, Picture& picture);

  void start(uint32_t first_column);
  // `parts` are all those of this warp.
  void add_warp(const WarpData& data, std::span<const RowPart> parts);
  // Writes its columns of the picture.
  void finish();

  // Over all the columns that it has had.
  void add_totals_to(LaneTotals& totals) const;

 private:
  // Mixing colours would give ones that are in no legend, so a pixel takes one. Whatever runs in it
  // bids its time over an exponential variate: the highest bid is each one's as often as its share.
  // That needs 8 bytes where a sum for each slot needs 40, and memory is what limits the scan.
  struct Cell {
    float running = 0;         // lanes times columns
    int32_t bid = kOtherSlot;  // a float's bits, with the slot in the lowest four

    void add(float time, Slot slot, float luck) {
      running += time;
      bid = std::max(bid, (std::bit_cast<int32_t>(time * luck) & ~15) | slot);
    }
    [[nodiscard]] Slot slot() const { return bid & 15; }
  };

  // How much of each column some stretches cover. It holds differences until it is summed.
  struct Cover {
    std::array<double, kColumns + 2> columns{};

    void add(double from, double to, double weight);
    void sum();
  };

  struct Row {
    std::array<Cell, kColumns> cells{};
    Cover unfinished;
    Cover finished;
  };

  class WarpScan;

  const Window& window_;
  std::span<const Slot> node_slots_;
  Picture& picture_;
  double column_ns_;
  uint32_t first_column_ = 0;
  uint32_t columns_ = 0;
  std::vector<Row> rows_;
  Cover warps_;
  LaneTotals totals_;
};

}  // namespace warpglass::view
