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
  LaunchView(const profile::Code& code, const Summary& summary, const ViewableLaunch& launch,
             MappedBytes index)
      : code(code), slots(summary.slots), launch(launch), index(std::move(index)) {}

  std::span<const ThreadCode> threads(Order order);
  Window whole(Order order) {
    return {threads(order), 0, static_cast<double>(index.duration_ns())};
  }

  // A TableJson of the launch, its calling contexts, and which function has which slot at each
  // depth.
  [[nodiscard]] std::string description() const;

  const profile::Code& code;
  const std::span<const Slot> slots;
  const ViewableLaunch& launch;
  const LaunchIndex index;

 private:
  std::array<std::vector<ThreadCode>, kOrderNames.size()> orders_;
};

}  // namespace warpglass::view
