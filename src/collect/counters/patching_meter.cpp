#include "collect/counters/patching_meter.h"

#include <utility>

#include "cuda/cupti_library.h"

namespace warpglass::collect {

void PatchingMeter::configure() {
  const std::string chip = cuda::chip_of_device(target_.gpu.device);
  std::vector<CUpti_SassMetrics_Config> metrics;
  for (const std::string& name : names_) {
    const auto found =
        CUPTI_CALL(cuptiSassMetricsGetProperties, CUpti_SassMetrics_GetProperties_Params,
                   .pChipName = chip.c_str(), .pMetricName = name.c_str());
    metrics.push_back({found.metric.metricId, static_cast<uint8_t>(granularity_)});
    names_by_id_[found.metric.metricId] = name;
  }
  CUPTI_CALL(cuptiSassMetricsSetConfig, CUpti_SassMetricsSetConfig_Params,
             .numOfMetricConfig = metrics.size(), .pConfigs = metrics.data(),
             .deviceIndex = static_cast<uint32_t>(target_.gpu.device));
  configured_ = true;
}

const std::string& PatchingMeter::name_of(uint64_t metric) const {
  const auto found = names_by_id_.find(metric);
  if (found == names_by_id_.end()) fail("CUPTI gave a count that was not asked for");
  return found->second;
}

void PatchingMeter::before(Call /*call*/) {
  if (!configured_) configure();
  if (running_) return;
  CUPTI_CALL(cuptiSassMetricsEnable, CUpti_SassMetricsEnable_Params, .ctx = target_.context,
             .enableLazyPatching = 1);
  running_ = true;
}

void PatchingMeter::fetch(
    const std::function<void(const CUpti_SassMetrics_Data&, Counts)>& visit) const {
  const auto sizes = CUPTI_CALL(cuptiSassMetricsGetDataProperties,
                                CUpti_SassMetricsGetDataProperties_Params, .ctx = target_.context);
  const size_t count = sizes.numOfPatchedInstructionRecords;
  if (count == 0) fail("CUPTI counted none of its instructions");
  std::vector<CUpti_SassMetrics_InstanceValue> values(count * sizes.numOfInstances);
  std::vector<CUpti_SassMetrics_Data> records(count);
  for (size_t i = 0; i < count; ++i) {
    records[i] = {.structSize = sizeof records[i],
                  .pInstanceValues = &values[i * sizes.numOfInstances]};
  }
  CUPTI_CALL(cuptiSassMetricsFlushData, CUpti_SassMetricsFlushData_Params, .ctx = target_.context,
             .numOfPatchedInstructionRecords = count, .numOfInstances = sizes.numOfInstances,
             .pMetricsData = records.data());
  for (const CUpti_SassMetrics_Data& record : records) {
    if (record.functionName != nullptr)
      visit(record, {record.pInstanceValues, sizes.numOfInstances});
  }
}

void PatchingMeter::pause() {
  if (!std::exchange(running_, false)) return;
  CUPTI_CALL(cuptiSassMetricsDisable, CUpti_SassMetricsDisable_Params, .ctx = target_.context);
}

void PatchingMeter::release() {
  pause();
  if (!std::exchange(configured_, false)) return;
  CUPTI_CALL(cuptiSassMetricsUnsetConfig, CUpti_SassMetricsUnsetConfig_Params,
             .deviceIndex = static_cast<uint32_t>(target_.gpu.device));
}

}  // namespace warpglass::collect
