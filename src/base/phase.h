#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

// What the rewriter tells the reader about a part of a kernel. The values are stored in profiles.
namespace warpglass {

enum class PhaseKind : uint8_t {
  // These three only hold others.
  kPrologue = 0,
  kLoop = 1,
  kEpilogue = 2,

  kCompute = 3,
  kLoad = 4,
  kStore = 5,
  kMultiply = 6,

  kAwaitData = 7,    // at an mbarrier, before products
  kAwaitBuffer = 8,  // at an mbarrier, before asynchronous loads
  kAwaitMbarrier = 9,
  kAwaitBarrier = 10,
  kAwaitCluster = 11,
  kAwaitProducts = 12,
  kAwaitCopies = 13,
  kAwaitStores = 14,
  kAwaitLoads = 15,
  kAwaitGrid = 16,
};

constexpr bool is_group(PhaseKind kind) { return kind <= PhaseKind::kEpilogue; }
constexpr bool is_wait(PhaseKind kind) { return kind >= PhaseKind::kAwaitData; }

// Bits for what a phase's code does.
namespace deed {
constexpr uint32_t kArriveAtAnyBarrier = 0xffff;  // one bit for each of a block's 16 barriers
constexpr uint32_t kArriveAtMbarrier = 1U << 16;
constexpr uint32_t kCopy = 1U << 17;  // starts an asynchronous load
constexpr uint32_t kLoad = 1U << 18;  // from global memory, in any way
constexpr uint32_t kStore = 1U << 19;
constexpr uint32_t kMultiply = 1U << 20;
constexpr uint32_t kExponentiate = 1U << 21;
}  // namespace deed

struct Phase {
  PhaseKind kind = PhaseKind::kCompute;
  uint32_t deeds = 0;     // a group has those of all that it holds
  uint32_t ended_by = 0;  // of a wait: the deeds by which another warp can end it
  std::vector<std::pair<uint32_t, uint32_t>> code;  // each run's first and last offset
  // Of `wgmma`: the multiply-adds that it starts, and the groups that it closes. Of a wait for
  // those: the groups that it leaves running.
  uint64_t product_size = 0;
  uint32_t product_groups = 0;
  bool counts_iterations = false;  // each iteration of its loop enters one such phase, once
  std::string function;            // the symbol of the inlined function that has most of its code

  auto operator<=>(const Phase&) const = default;  // NOLINT(modernize-use-nullptr)
};

}  // namespace warpglass
