#pragma once

#include <cstdint>
#include <vector>

namespace warpglass::collect {

// The rule of --auto-detach, for the launches of one kernel with one size. All are probed until the
// mean of each figure is known to 2%. Then the gaps between probed launches double, until one of
// them is unlike those before.
class Settling {
 public:
  // Counts a launch, and gives whether to probe it.
  bool wants_launch();
  // A probed launch's total of each figure.
  void observe(const std::vector<uint64_t>& totals);

 private:
  struct Series {
    double mean = 0;
    double squares = 0;  // of the distances from the mean
  };
  [[nodiscard]] bool is_surprised_by(const std::vector<uint64_t>& totals) const;
  [[nodiscard]] bool has_settled() const;

  std::vector<Series> series_;
  uint32_t observed_ = 0;
  uint32_t gap_ = 0;
  uint32_t left_of_gap_ = 0;
};

}  // namespace warpglass::collect
