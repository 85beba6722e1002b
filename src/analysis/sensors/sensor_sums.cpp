#include "analysis/sensors/sensor_sums.h"

#include <algorithm>

namespace warpglass::analysis {
namespace {

using format::SensorReading;

// Recording may have paused, or the processes that used the GPU may have come one after another.
void add_recorded_times(const std::vector<SensorReading>& readings, const EnergyCurve& curve,
                        GpuSensorSum& row) {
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

GpuSensorSum summarize_readings(uint32_t gpu, const profile::GpuReadings& all) {
  GpuSensorSum row{.gpu = gpu, .readings = all.readings.size(), .limits = all.limits};
  const auto add = [](SensorRange& range, std::optional<uint64_t> value, double scale = 1) {
    if (value) range.add(static_cast<double>(*value) / scale);
  };
  for (const SensorReading& reading : all.readings) {
    add(row.watts, reading.power_mw, 1000);
    add(row.celsius, reading.celsius);
    add(row.sm_mhz, reading.sm_mhz);
    add(row.memory_mhz, reading.memory_mhz);
  }
  count_throttled_readings(all, row);
  return row;
}

}  // namespace

void SensorRange::add(double value) {
  least = readings == 0 ? value : std::min(least, value);
  most = std::max(most, value);
  mean += (value - mean) / static_cast<double>(++readings);
}

void SensorSums::add(SensorSums&& more) {
  timeline::move_to_end(gpus, more.gpus);
  timeline::move_to_end(ranges, more.ranges);
  if (!more.problem.empty()) problem = std::move(more.problem);
}

// A range lasts until the work that it launched has ended.
void SensorFinder::gather(const timeline::Timeline& timeline, const timeline::Process& process,
                          Ranges& ranges) {
  for (const timeline::Track& track : process.tracks) {
    if (track.kind != timeline::TrackKind::kRanges) continue;
    for (const timeline::Interval& range : track.intervals) {
      if (range.kind != timeline::Kind::kRange && range.kind != timeline::Kind::kStartEndRange)
        continue;
      if (!timeline.stretch.holds(range.end_ns)) continue;
      const uint64_t end_ns =
          std::max(range.end_ns, range.link ? process.at(range.link).end_ns : 0);
      RangesOfName& same = ranges[{range.name, timeline.details[range.detail].domain}];
      if (end_ns - range.start_ns < kShortestEnergyNs) {
        ++same.short_ones;
      } else {
        same.long_ones.emplace_back(range.start_ns, end_ns);
      }
    }
  }
}

void SensorFinder::add_energy(const EnergyCurve& curve, RangesOfName& ranges, RangeEnergySum& sum) {
  auto& all = ranges.long_ones;
  std::sort(all.begin(), all.end());
  sum.left_out = ranges.short_ones;
  for (size_t first = 0, next = 0; first < all.size(); first = next) {
    uint64_t end_ns = all[first].second;
    // Ranges that follow each other closely have one doubtful end between them, not two.
    constexpr uint64_t kSeamNs = kShortestEnergyNs / 1000;
    for (; next < all.size() && all[next].first <= end_ns + kSeamNs; ++next) {
      end_ns = std::max(end_ns, all[next].second);
    }
    const std::optional<Energy> energy = curve.between(all[first].first, end_ns);
    (energy ? sum.ranges : sum.left_out) += next - first;
    if (!energy) continue;
    sum.energy += *energy;
    sum.duration_ns += end_ns - all[first].first;
  }
}

void SensorFinder::add_stretch(const timeline::Timeline& timeline,
                               const profile::Sensors& sensors) {
  for (const timeline::Process& process : timeline.processes) {
    for (const auto& [ordinal, gpu] : process.gpus) {
      if (sensors.gpus.contains(gpu)) gather(timeline, process, by_gpu_[gpu]);
    }
  }
}

SensorSums SensorFinder::finish(const profile::Sensors& sensors) {
  SensorSums sums;
  for (const auto& [gpu, all] : sensors.gpus) {
    if (all.readings.empty()) {
      sums.problem = all.problem;
      continue;
    }
    const std::vector<SensorReading> readings(all.readings.begin(), all.readings.end());
    const EnergyCurve curve(readings);
    add_recorded_times(readings, curve, sums.gpus.emplace_back(summarize_readings(gpu, all)));
    for (auto& [name, ranges] : by_gpu_[gpu]) {
      RangeEnergySum sum{name.first, name.second, gpu};
      add_energy(curve, ranges, sum);
      if (sum.ranges != 0) sums.ranges.push_back(sum);
    }
  }
  return sums;
}

}  // namespace warpglass::analysis
