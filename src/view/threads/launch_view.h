#pragma once

#include "view/threads/picture.h"
#include "view/threads/summary.h"

namespace warpglass::view {

// An opened launch, with what is worked out once for all its pictures.
class LaunchView {
 public:
  LaunchView(const profile::Code& code, const Summary& summary, const ViewableLaunch& launch,
             MappedBytes index)
      : code(code), slots(summary.slots), launch(launch), index(std::move(index)) {}

  std::span<const ThreadCode> threads(Order order);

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
