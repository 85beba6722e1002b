#include "collect/counters/per_sm_meter.h"

#include <algorithm>
#include <set>

namespace warpglass::collect {
namespace {

cuda::MetricNames named_per_sm(const cuda::MetricNames& named) {
  std::set<std::string> names;
  for (const std::string& name : named) {
    if (name.ends_with(cuda::kPerSmSuffix))
      names.insert(name.substr(0, name.size() - cuda::kPerSmSuffix.size()));
  }
  return {names.begin(), names.end()};
}

}  // namespace

PerSmMeter::PerSmMeter(const Target& target)
    : PatchingMeter(target, named_per_sm(target.settings.metrics.named),
                    CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_SM) {}

void PerSmMeter::after(std::vector<KernelRun> runs) {
  if (runs.empty()) return;
  try {
    format::SmCounts launch{target_.id, runs[0].symbol};
    for (const std::string& name : named_per_sm(target_.settings.metrics.named)) {
      launch.metrics[name].resize(target_.gpu.sm_count);
    }
    fetch([&](const CUpti_SassMetrics_Data& /*record*/, Counts counts) {
      std::map<uint64_t, size_t> next_sm;
      for (const auto& [metric, value] : counts) {
        const size_t sm = next_sm[metric]++;
        if (value == 0) continue;
        if (sm >= target_.gpu.sm_count) fail("CUPTI gave more counts than there are SMs");
        launch.metrics[name_of(metric)][sm] += value;
      }
    });
    if (runs.size() > 1) fail("counts for each SM do not tell the kernels of a graph apart");
    if (runs[0].number != 0)
      target_.recording.write_chunk(format::ChunkType::kSmCounts, encode(launch));
  } catch (const Error& error) {
    target_.missed.add(runs, error.what());
  }
}

}  // namespace warpglass::collect
