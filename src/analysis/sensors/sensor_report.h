#pragma once

#include "analysis/report.h"
#include "analysis/sensors/energy.h"
#include "profile/sensors/sensors.h"

// What did the GPUs' sensors show, what did the run and its ranges cost, and were clocks held down?
namespace warpglass::analysis {

struct SensorRange {
  uint64_t readings = 0;
  double least = 0;
  double mean = 0;
  double most = 0;

  void add(double value);
};

struct GpuSensorRow {
  uint32_t gpu = 0;  // in Timeline::gpus
  std::string label;
  const profile::GpuReadings* all = nullptr;
  uint64_t duration_ns = 0;  // from the first reading to the last, less pauses
  std::optional<Energy> energy;
  SensorRange watts, celsius, sm_mhz, memory_mhz;
  uint64_t at_work = 0;          // readings
  SensorRange throttled_sm_mhz;  // of those among them that show the clocks held down
  uint64_t throttled = 0;
  uint64_t reasons = 0;
  std::optional<Moment> longest_throttling;
};

// The ranges of one name that were long enough for the sensor. Where they overlap, as those of
// several ranks do, the time counts once.
struct RangeEnergyRow {
  std::string_view name;
  std::string_view domain;
  const GpuSensorRow* gpu = nullptr;
  uint64_t ranges = 0;
  uint64_t left_out = 0;  // as too short
  uint64_t duration_ns = 0;
  Energy energy;
};

struct SensorReport {
  explicit SensorReport(const Report& report);

  std::vector<GpuSensorRow> gpus;
  std::vector<RangeEnergyRow> ranges;  // the most energy first
  std::vector<Finding> findings;
  std::vector<std::string> notes;
};

std::vector<RangeEnergyRow> energy_of_ranges(const profile::Profile& profile,
                                             const std::vector<GpuSensorRow>& gpus);

// Counts the readings that show throttling, and gives a finding if they matter.
std::optional<Finding> find_throttling(GpuSensorRow& row, uint32_t process);
// "power cap, thermal slowdown".
std::string throttle_reasons_text(uint64_t reasons);

}  // namespace warpglass::analysis
