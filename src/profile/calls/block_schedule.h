#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace warpglass::profile {

// The blocks that found room on their SM at the same turn. Times are on the GPU's own clock.
struct Wave {
  uint32_t number = 0;       // from 1
  uint32_t last_number = 0;  // greater than `number` where several waves were merged
  uint64_t blocks = 0;
  uint64_t first_start_ns = UINT64_MAX;
  uint64_t last_start_ns = 0;
  uint64_t last_end_ns = 0;

  void merge(const Wave& other);
};

// When and where the blocks of one launch ran. An SM's warps arrive page by page, so it holds the
// latest ones back to put them in time order. Beyond those, its memory does not grow with the grid.
class BlockSchedule {
 public:
  // Of more waves than this, the middle ones are merged: the first and the last tell the most.
  static constexpr uint32_t kMaxWaves = 64;

  explicit BlockSchedule(uint32_t warps_in_block) : warps_in_block_(std::max(warps_in_block, 1U)) {}

  void warp_started(uint32_t sm, uint32_t block, uint64_t time_ns);
  void warp_ended(uint32_t sm, uint32_t block, uint64_t start_ns, uint64_t time_ns);
  // After the last warp, and before the results are read.
  void finish();

  [[nodiscard]] const std::vector<Wave>& waves() const { return waves_; }
  // The mean over the GPU's SMs of the time from an SM's last exit to the launch's end.
  [[nodiscard]] double mean_idle_ns(uint32_t sm_count, uint64_t start_ns, uint64_t end_ns) const;

 private:
  // The timer is coarse, so ties are common. An SM frees a block before it starts the next one.
  enum class Step : uint8_t { kEnd, kStart, kEndAtOwnStart };
  struct Mark {
    uint64_t time_ns;
    Step step;
    uint32_t block;

    auto operator<=>(const Mark&) const = default;  // NOLINT(modernize-use-nullptr)
  };
  struct Sm {
    std::vector<Mark> held;
    uint64_t started = 0;
    uint64_t resident_warps = 0;
    uint64_t capacity = 0;  // in blocks: the most that it has been seen to hold
    uint64_t last_exit_ns = 0;
  };
  struct Block {
    uint32_t wave = 0;  // 0 while its start is held back
    uint32_t warps_seen = 0;
    uint32_t warps_resident = 0;  // those seen by then
    uint32_t warps_ended = 0;
  };
  static constexpr uint32_t kLeadingWaves = kMaxWaves / 2 - 1;
  static constexpr uint32_t kTrailingWaves = kMaxWaves / 2;

  // Half of this is more than the pages of an SM's 64 warps can hold.
  static constexpr size_t kMostHeld = 1 << 15;

  void hold(Sm& sm, Mark mark);
  void release_oldest(Sm& sm, size_t count);
  void start_warp(Sm& sm, const Mark& mark);
  void end_warp(Sm& sm, const Mark& mark);
  Wave& wave_for(uint32_t number);

  uint32_t warps_in_block_;
  std::unordered_map<uint32_t, Sm> sms_;
  std::unordered_map<uint32_t, Block> blocks_;  // until their last warp has ended
  std::vector<Wave> waves_;  // the leading ones, one for the middle, the trailing ones
};

}  // namespace warpglass::profile
