#include "analysis/sensors/sensor_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/job/job_sums.h"
#include "analysis/wording.h"

namespace warpglass::analysis {

SensorReport::SensorReport(const Report& report) {
  const timeline::Timeline& model = report.job().model();
  const SensorSums& sums = report.job().sums.sensors;
  const bool has_several_hosts = std::ranges::any_of(
      model.gpus, [&](const auto& gpu) { return gpu.host != model.gpus[0].host; });
  for (const GpuSensorSum& sum : sums.gpus) {
    gpus.push_back({sum, printable(model.gpu_label(sum.gpu))});
    if (has_several_hosts) gpus.back().label += " on " + printable(model.gpus[sum.gpu].host);
  }
  std::ranges::stable_sort(gpus, {}, &GpuSensorRow::gpu);
  if (const auto finding = find_throttling(gpus)) findings.push_back(*finding);
  for (const RangeEnergySum& sum : sums.ranges)
    ranges.push_back({sum, model.names[sum.name_id], model.names[sum.domain_id]});
  std::ranges::stable_sort(ranges, std::greater(),
                           [](const auto& row) { return row.energy.joules; });
  if (!sums.problem.empty()) {
    notes.push_back(
        fmt::format("Power, energy and clocks were not recorded: {}.", printable(sums.problem)));
  }
}

}  // namespace warpglass::analysis
