#include "view/threads/row_order.h"

#include <algorithm>
#include <numeric>

#include "analysis/wording.h"
#include "base/error.h"

namespace warpglass::view {
namespace {

using profile::kWarpSize;

// The longest first. The sort's key is a float, which leaves room for the thread beside it.
void sort_by_duration(const LaunchIndex& index, std::vector<ThreadCode>& threads) {
  std::vector<uint64_t> keys;
  keys.reserve(threads.size());
  for (const ThreadCode thread : threads) {
    const WarpData data = index.data(thread / kWarpSize);
    const auto duration = static_cast<float>(
        static_cast<double>(data.finish_ns(thread % kWarpSize)) * data.stretch());
    keys.push_back(uint64_t{~std::bit_cast<uint32_t>(duration)} << 32 | thread);
  }
  std::ranges::sort(keys);
  std::ranges::transform(keys, threads.begin(),
                         [](uint64_t key) { return static_cast<ThreadCode>(key); });
}

}  // namespace

Order order_named(std::string_view name) {
  const auto* found = std::ranges::find(kOrderNames, name);
  if (found == kOrderNames.end()) fail("there is no order named '{}'", analysis::printable(name));
  return static_cast<Order>(found - kOrderNames.begin());
}

std::vector<ThreadCode> ordered_threads(const LaunchIndex& index,
                                        const analysis::LaunchPhases& phases, Order order) {
  const std::span<const IndexedWarp> warps = index.warps();
  std::vector<uint32_t> places(warps.size());
  std::iota(places.begin(), places.end(), 0);
  if (order == Order::kSm || order == Order::kStart) {
    std::ranges::stable_sort(places, {}, [&](uint32_t place) {
      return std::pair(order == Order::kSm ? warps[place].sm : 0, warps[place].start_ns);
    });
  }
  if (order == Order::kRole) {
    std::ranges::stable_sort(places, {}, [&](uint32_t place) {
      return phases.role_of(warps[place].block, warps[place].warp);
    });
  }
  std::vector<ThreadCode> threads;
  threads.reserve(index.threads());
  for (const uint32_t place : places) {
    profile::for_each_lane(warps[place].launched,
                           [&](uint32_t lane) { threads.push_back(place * kWarpSize + lane); });
  }
  if (order == Order::kDuration) sort_by_duration(index, threads);
  return threads;
}

}  // namespace warpglass::view
