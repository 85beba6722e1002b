#pragma once

#include <map>

#include "cuda/metric_catalog.h"
#include "format/settings.h"

namespace warpglass::cuda {

// Which counters to read on one chip, and under which names to store them. In one pass, the
// hardware can give some metrics only through cheaper counters that stand in for them.
class MetricPlan {
 public:
  // In one pass, a full set gives way to the verdict's, and the named metrics are those that fit.
  enum class Passes : uint8_t { kAsNeeded, kOne };

  // Throws Error if the chip has none of the metrics.
  MetricPlan(MetricCatalog catalog, const format::MetricRequest& request,
             Passes passes = Passes::kAsNeeded);

  // The names to give CUPTI.
  [[nodiscard]] const MetricNames& counted() const { return counted_; }
  [[nodiscard]] const MetricCatalog::Configuration& configuration() const { return configuration_; }
  // Those that were asked for and the chip lacks.
  [[nodiscard]] const MetricNames& skipped() const { return skipped_; }
  [[nodiscard]] const std::string& chip() const { return catalog_.chip(); }
  [[nodiscard]] MetricNames stored() const;

  // The stored metrics of one range in a counter image. What cannot be computed is NaN.
  [[nodiscard]] std::map<std::string, double> evaluate(ByteView image, size_t range) const;

  struct Formula {
    std::string numerator;
    std::string denominator;  // empty for none
    double factor = 1;
  };
  using Formulas = std::map<std::string, Formula>;  // by the name that is stored

 private:
  void add_verdict_set();
  [[nodiscard]] bool is_known(const Formulas& formulas) const;
  // Adds them unless that takes more than `passes`.
  bool try_to_add(const Formulas& more, uint32_t passes);

  MetricCatalog catalog_;
  Formulas formulas_;
  MetricNames counted_;
  MetricNames skipped_;
  MetricCatalog::Configuration configuration_;
};

}  // namespace warpglass::cuda
