#include "profile/sensors/sensors.h"

#include <algorithm>

namespace warpglass::profile {
namespace {

using format::SensorReading;

bool has_work_about(const timeline::Process& process, uint32_t gpu, uint64_t time_ns) {
  constexpr uint64_t kReachNs = format::kSensorRefreshNs / 100;
  bool found = false;
  for (const timeline::Track& track : process.tracks) {
    if (track.kind != timeline::TrackKind::kStream || track.gpu != gpu) continue;
    track.visit(time_ns - std::min(time_ns, kReachNs), time_ns + kReachNs,
                [&](const timeline::Interval&) { found = true; });
    if (found) break;
  }
  return found;
}

void add_sensor_series(uint32_t gpu, const GpuReadings& all, timeline::Process& process) {
  const auto add = [&](const char* name, const char* unit, auto field, double scale) {
    timeline::Series series{name, unit, gpu};
    for (const SensorReading& reading : all.readings) {
      if (!(reading.*field)) continue;
      series.samples.push_back({reading.time_ns, static_cast<double>(*(reading.*field)) / scale});
    }
    if (!series.samples.empty()) process.series.push_back(std::move(series));
  };
  add("Power", "W", &SensorReading::power_mw, 1000);
  add("Temperature", "°C", &SensorReading::celsius, 1);
  add("SM clock", "MHz", &SensorReading::sm_mhz, 1);
  add("Memory clock", "MHz", &SensorReading::memory_mhz, 1);
}

}  // namespace

void Sensors::add(const timeline::Process& process, const format::SensorReadings& chunk) {
  const auto gpu = process.gpus.find(chunk.gpu);
  if (gpu == process.gpus.end()) return;
  GpuReadings& all = gpus.try_emplace(gpu->second, GpuReadings{.process = &process}).first->second;
  if (chunk.problem.empty()) {
    all.limits = chunk.limits;
  } else {
    all.problem = chunk.problem;
  }
  for (SensorReading reading : chunk.readings) {
    reading.time_ns = process.time_of(reading.time_ns);
    all.readings.push_back({reading, &process});
  }
}

void Sensors::sort() {
  for (auto& [gpu, all] : gpus) std::ranges::stable_sort(all.readings, {}, &SensorReading::time_ns);
}

void Sensors::note_work(const timeline::Timeline& timeline) {
  for (auto& [gpu, all] : gpus) {
    auto next = std::ranges::lower_bound(all.readings, timeline.stretch.start_ns, {},
                                         &SensorReading::time_ns);
    for (; next != all.readings.end() && timeline.stretch.holds(next->time_ns); ++next)
      next->at_work = has_work_about(*next->process, gpu, next->time_ns);
  }
}

void Sensors::add_series(timeline::Timeline& timeline) const {
  for (const auto& [gpu, all] : gpus)
    add_sensor_series(gpu, all, *timeline.process_of_file(all.process->file));
}

}  // namespace warpglass::profile
