#pragma once

#include <atomic>
#include <vector>

#include "format/python/records.h"

namespace warpglass::collect::python {

// Where the latest nodes of autograd were made, by their threads and their numbers there. Nobody
// tells us when a node is gone, so a later one takes its slot. Safe to share between threads.
class ForwardFrames {
 public:
  void set(uint64_t thread, uint64_t node, format::python::FrameId frame) {
    const uint64_t key = key_of(thread, node);
    slots_[key % kSlots].store(key / kSlots << 32 | frame, std::memory_order_relaxed);
  }
  // 0 if it is not known.
  [[nodiscard]] format::python::FrameId find(uint64_t thread, uint64_t node) const {
    const uint64_t key = key_of(thread, node);
    const uint64_t slot = slots_[key % kSlots].load(std::memory_order_relaxed);
    return slot >> 32 == static_cast<uint32_t>(key / kSlots) ? static_cast<uint32_t>(slot) : 0;
  }

 private:
  static constexpr uint64_t kSlots = 1 << 19;

  // Each thread starts far from the others.
  static uint64_t key_of(uint64_t thread, uint64_t node) {
    return node + thread * 0x9E3779B97F4A7C15;
  }

  std::vector<std::atomic<uint64_t>> slots_ = std::vector<std::atomic<uint64_t>>(kSlots);
};

}  // namespace warpglass::collect::python
