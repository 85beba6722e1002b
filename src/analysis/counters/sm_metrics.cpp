#include "analysis/counters/sm_metrics.h"

namespace warpglass::analysis {

std::vector<Table> SmMetrics::tables() const {
  return {{"sm_metrics",
           {"kernel", "metric", "sm", "value", "launches", "process", "context"},
           [this](const RowVisitor& visit) {
             for (const auto& [key, sum] : counts_.sums) {
               for (uint64_t sm = 0; sm < sum.by_sm.size(); ++sm) {
                 visit({key.kernel, key.metric, sm, sum.by_sm[sm], sum.launches, key.process,
                        key.context});
               }
             }
           }}};
}

}  // namespace warpglass::analysis
