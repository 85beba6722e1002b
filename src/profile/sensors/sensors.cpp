#include "profile/sensors/sensors.h"

#include <algorithm>

#include "format/chunk_file.h"
#include "profile/profile.h"
#include "profile/timeline/timeline.h"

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

void Sensors::read(const format::ChunkHeader& header, format::ChunkReader& reader,
                   Profile& profile) {
  if (header.type != format::ChunkType::kSensors) return;
  format::SensorReadings chunk = format::decode_sensor_readings(reader.payload());
  chunks_[profile.processes.size() - 1].push_back(std::move(chunk));
}

void Sensors::finish(Profile& profile) {
  if (!profile.timeline) return;
  std::deque<timeline::Process>& processes = profile.timeline->processes;
  std::map<uint32_t, std::vector<std::pair<SensorReading, bool>>> gathered;
  for (uint32_t index = 0; index < processes.size(); ++index) {
    const timeline::Process& process = processes[index];
    for (const format::SensorReadings& chunk : chunks_[process.file]) {
      const auto known = process.gpus.find(chunk.gpu);
      if (known == process.gpus.end()) continue;
      const uint32_t gpu = known->second;
      GpuReadings& all = gpus.try_emplace(gpu, GpuReadings{.process = index}).first->second;
      if (chunk.problem.empty()) {
        all.limits = chunk.limits;
      } else {
        all.problem = chunk.problem;
      }
      for (SensorReading reading : chunk.readings) {
        reading.time_ns = process.time_of(reading.time_ns);
        gathered[gpu].emplace_back(reading, has_work_about(process, gpu, reading.time_ns));
      }
    }
  }
  chunks_.clear();
  for (auto& [gpu, readings] : gathered) {
    std::stable_sort(readings.begin(), readings.end(), [](const auto& a, const auto& b) {
      return a.first.time_ns < b.first.time_ns;
    });
    GpuReadings& all = gpus[gpu];
    for (const auto& [reading, at_work] : readings) {
      all.readings.push_back(reading);
      all.at_work.push_back(at_work);
    }
    add_sensor_series(gpu, all, processes[all.process]);
  }
}

}  // namespace warpglass::profile
