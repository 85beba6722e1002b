#pragma once

#include <mutex>
#include <set>

#include "collect/capture/launch_picker.h"

namespace warpglass::collect {

class EachLaunch : public LaunchPicker {
 public:
  bool wants(const Offer& /*offer*/) override { return true; }
};

// The first launch of each kernel at each size.
class EachShape : public LaunchPicker {
 public:
  static constexpr size_t kMostShapes = 32;  // of one kernel

  bool wants(const Offer& offer) override {
    const std::lock_guard lock(mutex_);
    auto& shapes = shapes_[{offer.symbol, offer.function}];
    return shapes.size() < kMostShapes &&
           shapes.emplace(offer.grid, offer.block, offer.shared_bytes).second;
  }

 private:
  using Size = std::array<uint32_t, 3>;

  std::mutex mutex_;
  std::map<std::pair<std::string, const void*>, std::set<std::tuple<Size, Size, uint32_t>>> shapes_;
};

}  // namespace warpglass::collect
