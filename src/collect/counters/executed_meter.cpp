#include "collect/counters/executed_meter.h"

namespace warpglass::collect {
namespace {

constexpr const char* kExecutedByWarps = "smsp__sass_inst_executed";

}  // namespace

ExecutedMeter::ExecutedMeter(Target target, SampledCubins& cubins)
    : PatchingMeter(std::move(target), {kExecutedByWarps, "smsp__sass_thread_inst_executed"},
                    CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU),
      sums_(target_.recording, cubins) {}

void ExecutedMeter::after(std::vector<KernelRun> runs) {
  if (runs.empty()) return;
  try {
    std::vector<SampledPlace> places;
    fetch([&](const CUpti_SassMetrics_Data& record, Counts counts) {
      for (const auto& [metric, value] : counts) {
        if (value == 0) continue;
        SampledPlace place{record.cubinCrc, {record.functionName, record.pcOffset}};
        (name_of(metric) == kExecutedByWarps ? place.instruction.executed
                                             : place.instruction.thread_executed) = value;
        places.push_back(std::move(place));
      }
    });
    sums_.add(runs, places, 0, false);
  } catch (const Error& error) {
    target_.missed.add(runs, error.what());
  }
}

void ExecutedMeter::release() {
  sums_.write();
  PatchingMeter::release();
}

}  // namespace warpglass::collect
