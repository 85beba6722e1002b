#include "analysis/sensors/sensor_report.h"

#include <fmt/format.h>

#include <algorithm>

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

}  // namespace

void SensorRange::add(double value) {
  least = readings == 0 ? value : std::min(least, value);
  most = std::max(most, value);
  mean += (value - mean) / static_cast<double>(++readings);
}

SensorReport::SensorReport(const Report& report) {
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
    if (finding) findings.push_back(*finding);
  }
  ranges = energy_of_ranges(report.profile, gpus);
  if (!problem.empty()) {
    notes.push_back(
        fmt::format("Power, energy and clocks were not recorded: {}.", printable(problem)));
  }
}

}  // namespace warpglass::analysis
