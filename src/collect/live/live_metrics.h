#pragma once

#include "cuda/metric_catalog.h"
#include "format/live/records.h"

namespace warpglass::collect {

// The metrics of a verdict that one chip can sample all at once. Each is a share of its peak over
// the whole time, so that samples add up. It needs no GPU, and is for one thread at a time.
class LiveMetrics {
 public:
  // Throws Error if CUPTI cannot sample this chip's DRAM and SMs.
  explicit LiveMetrics(const std::string& chip);
  // For another thread.
  [[nodiscard]] LiveMetrics duplicate() const;

  // The names to give CUPTI, and those of a sample's shares.
  [[nodiscard]] const cuda::MetricNames& counted() const { return counted_; }
  [[nodiscard]] const cuda::MetricNames& stored() const { return stored_; }
  [[nodiscard]] const Bytes& configuration() const { return configuration_; }

  // Gives the sample its shares and clock, from a counter image; none if the GPU was idle.
  void evaluate(ByteView image, size_t index, format::LiveSample& sample) const;

 private:
  bool try_to_add(const cuda::MetricNames& names);

  cuda::MetricCatalog catalog_;
  cuda::MetricNames counted_;  // as stored_, and then the clock
  cuda::MetricNames stored_;
  std::vector<double> factors_;
  Bytes configuration_;
};

}  // namespace warpglass::collect
