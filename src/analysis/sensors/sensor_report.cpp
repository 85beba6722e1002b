#include "analysis/sensors/sensor_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/wording.h"
#include "profile/timeline/timeline.h"

namespace warpglass::analysis {
namespace {

using format::SensorReading;

// Recording may have paused, or the processes that used the GPU may have come one after another.
void add_recorded_stretches(GpuSensorRow& row) {
  const std::vector<SensorReading>& readings = row.all->readings;
  const EnergyCurve curve(readings);
  Energy sum;
  bool is_whole = true;
  for (size_t first = 0, last = 0; first < readings.size(); first = ++last) {
    while (last + 1 < readings.size() &&
           readings[last + 1].time_ns - readings[last].time_ns <= kLongestReadingGapNs) {
      ++last;
    }
    row.duration_ns += readings[last].time_ns - readings[first].time_ns;
    const auto energy = curve.between(readings[first].time_ns, readings[last].time_ns);
    is_whole = is_whole && energy;
    sum += energy.value_or(Energy{});
  }
  if (is_whole) row.energy = sum;
}

GpuSensorRow summarize_readings(uint32_t gpu, const profile::GpuReadings& all) {
  GpuSensorRow row{.gpu = gpu, .all = &all};
  const auto add = [](SensorRange& range, std::optional<uint64_t> value, double scale = 1) {
    if (value) range.add(static_cast<double>(*value) / scale);
  };
  for (const SensorReading& reading : all.readings) {
    add(row.watts, reading.power_mw, 1000);
    add(row.celsius, reading.celsius);
    add(row.sm_mhz, reading.sm_mhz);
    add(row.memory_mhz, reading.memory_mhz);
  }
  add_recorded_stretches(row);
  return row;
}

void visit_sensor_row(const GpuSensorRow& row, const RowVisitor& visit) {
  const auto whole_of = [](const SensorRange& range, double SensorRange::*which) {
    return cell_if(range.readings != 0, std::round(range.*which));
  };
  const Energy energy = row.energy.value_or(Energy{}).rounded();
  const format::SensorLimits& limits = row.all->limits;
  const std::string reasons = throttle_reasons_text(row.reasons);
  visit({uint64_t{row.gpu}, row.label, uint64_t{row.all->readings.size()}, row.duration_ns,
         cell_if(row.energy.has_value(), energy.joules),
         cell_if(row.energy.has_value(), energy.uncertainty),
         whole_of(row.watts, &SensorRange::mean), whole_of(row.watts, &SensorRange::most),
         cell_if(limits.power_mw.has_value(), limits.power_mw.value_or(0) / 1000),
         whole_of(row.celsius, &SensorRange::most), whole_of(row.sm_mhz, &SensorRange::least),
         whole_of(row.sm_mhz, &SensorRange::mean), whole_of(row.sm_mhz, &SensorRange::most),
         cell_of(limits.sm_mhz), whole_of(row.memory_mhz, &SensorRange::mean), row.at_work,
         row.throttled, cell_if(!reasons.empty(), reasons)});
}

}  // namespace

void SensorRange::add(double value) {
  least = readings == 0 ? value : std::min(least, value);
  most = std::max(most, value);
  mean += (value - mean) / static_cast<double>(++readings);
}

SensorReport::SensorReport(Report& report) {
  const profile::timeline::Timeline& timeline = profile::timeline::timeline_of(report.profile);
  const bool has_several_hosts = std::ranges::any_of(
      timeline.gpus, [&](const auto& gpu) { return gpu.host != timeline.gpus[0].host; });
  std::string problem;
  for (const auto& [gpu, all] : report.profile.part<profile::Sensors>().gpus) {
    if (all.readings.empty()) {
      problem = all.problem;
      continue;
    }
    GpuSensorRow& row = gpus.emplace_back(summarize_readings(gpu, all));
    row.label = printable(timeline.gpu_label(gpu));
    if (has_several_hosts && gpu < timeline.gpus.size()) {
      row.label += " on " + printable(timeline.gpus[gpu].host);
    }
    const auto finding = find_throttling(row, timeline.processes[all.process].file);
    if (finding) report.findings.push_back(*finding);
  }
  ranges = energy_of_ranges(report.profile, gpus);
  if (!problem.empty()) {
    report.method.push_back(
        fmt::format("Power, energy and clocks were not recorded: {}.", printable(problem)));
  }
}

std::vector<Table> SensorReport::tables() const {
  return {
      {"sensors",
       {"gpu", "device", "readings", "duration_ns", "energy_j", "energy_uncertainty_j",
        "mean_power_w", "max_power_w", "power_limit_w", "max_temperature_c", "min_sm_clock_mhz",
        "mean_sm_clock_mhz", "max_sm_clock_mhz", "sm_clock_limit_mhz", "mean_memory_clock_mhz",
        "readings_at_work", "readings_throttled", "throttle_reasons"},
       [this](const RowVisitor& visit) {
         for (const GpuSensorRow& row : gpus) visit_sensor_row(row, visit);
       }},
      {"range_energy",
       {"range", "domain", "gpu", "ranges", "ranges_left_out", "duration_ns", "energy_j",
        "energy_uncertainty_j"},
       [this](const RowVisitor& visit) {
         for (const RangeEnergyRow& row : ranges) {
           const Energy energy = row.energy.rounded();
           visit({row.name, cell_if(!row.domain.empty(), row.domain), uint64_t{row.gpu->gpu},
                  row.ranges, row.left_out, row.duration_ns, energy.joules, energy.uncertainty});
         }
       }}};
}

}  // namespace warpglass::analysis
