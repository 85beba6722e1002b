#pragma once

#include "view/threads/picture.h"
#include "view/threads/summary.h"

namespace warpglass::view {

// How the user wants a launch's threads drawn.
struct ThreadLook {
  Order order = Order::kThread;
  std::optional<uint32_t> depth;  // without one, the depth that tells the most

  [[nodiscard]] uint32_t depth_in(std::span<const IndexedNode> nodes) const {
    return depth ? std::min(*depth, deepest(nodes)) : telling_depth(nodes);
  }
};

// An opened launch, with what is worked out once for all its pictures.
class LaunchView {
 public:
  LaunchView(const analysis::Report& report, const Summary& summary, const ViewableLaunch& launch,
             MappedBytes index)
      : code(report.profile.code),
        slots(summary.slots),
        launch(launch),
        index(std::move(index)),
        phases(report, launch.extent) {}

  std::span<const ThreadCode> threads(Order order);
  Window whole(Order order) {
    return {threads(order), 0, static_cast<double>(index.duration_ns())};
  }

  // A TableJson of the launch, its calling contexts, which function has which slot at each
  // depth, and the warps whose role differs from that of the one before.
  [[nodiscard]] std::string description() const;

  const profile::Code& code;
  const std::span<const Slot> slots;
  const ViewableLaunch& launch;
  const LaunchIndex index;
  const analysis::LaunchPhases phases;

 private:
  std::array<std::vector<ThreadCode>, kOrderNames.size()> orders_;
};

// A TableJson of the waits that one warp of the block ended for another, in ns from the launch's
// start.
std::string handoff_table(const analysis::Report& report, const ViewableLaunch& launch,
                          uint32_t block);

}  // namespace warpglass::view
