#pragma once

#include <span>

#include "analysis/timeline/merged_work.h"
#include "base/flat_map.h"

// How much memory was held at most, and which lines had allocated it?
namespace warpglass::analysis::timeline {

struct MemoryHolder {
  CodeLine line;
  bool is_backward = false;
  NameId op = 0;  // that of its largest block
  uint64_t largest_bytes = 0;
  uint64_t bytes = 0;
  uint64_t blocks = 0;  // 0 for all that was allocated while recording was off
};

struct MemoryPeak {
  const Process* process = nullptr;
  uint32_t gpu = 0;
  bool is_pytorchs = false;
  uint64_t time_ns = 0;
  uint64_t allocated_bytes = 0;
  uint64_t reserved_bytes = 0;        // the most at any time
  std::vector<MemoryHolder> holders;  // the largest first

  [[nodiscard]] std::string_view allocator() const { return is_pytorchs ? "pytorch" : "cuda"; }
};

// For each process and GPU, finds the peak of PyTorch's allocator, if it was followed, and that of
// CUDA's. A peak is the first moment at which most was held while recording was on, since the
// allocations of other times are known just in part.
class MemoryPeakFinder {
 public:
  void add_stretch(const Timeline& timeline);

  [[nodiscard]] std::vector<MemoryPeak> peaks() const;
  // Of CUDA's allocator, on all GPUs together.
  [[nodiscard]] uint64_t peak_device_bytes(const Process& process) const;

 private:
  // Of one allocator on one GPU.
  struct Pool {
    MemoryPeak peak;
    FlatMap<Block> last_at;      // by address
    size_t living = 0;           // of those
    std::vector<Block> pending;  // the last waits for the next, which tells how long it held

    void settle(const Timeline& timeline);
    void apply(std::span<const Block> blocks);
  };
  struct OfProcess {
    profile::timeline::DeviceBlocks device_blocks;
    std::map<std::pair<bool, uint32_t>, Pool> pools;  // by whether it is CUDA's, and the GPU
    Pool all_gpus;
    std::map<uint32_t, uint64_t> held_bytes;
  };

  std::vector<OfProcess> processes_;
  const Timeline* timeline_ = nullptr;
};

}  // namespace warpglass::analysis::timeline
