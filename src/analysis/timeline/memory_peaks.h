#pragma once

#include <span>

#include "analysis/timeline/merged_work.h"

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

// For each process and GPU that of PyTorch's allocator, if it was followed, and that of CUDA's.
std::vector<MemoryPeak> find_memory_peaks(const Timeline& timeline);

// The first after which most was held while recording was on, since the allocations of other times
// are known just in part. Null if there is none.
const Block* peak_of(std::span<const Block> blocks, const Process& process);

}  // namespace warpglass::analysis::timeline
