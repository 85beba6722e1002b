#pragma once

#include "analysis/report.h"
#include "analysis/sensors/sensor_sums.h"

// What did the GPUs' sensors show, what did the run and its ranges cost, and were clocks held down?
namespace warpglass::analysis {

struct GpuSensorRow : GpuSensorSum {
  std::string label;
};

struct RangeEnergyRow : RangeEnergySum {
  std::string_view name;
  std::string_view domain;
};

struct SensorReport {
  explicit SensorReport(const Report& report);

  std::vector<GpuSensorRow> gpus;
  std::vector<RangeEnergyRow> ranges;  // the most energy first
  std::vector<Finding> findings;
  std::vector<std::string> notes;
};

// A finding if its clocks were held down for long enough to matter.
// One for all GPUs, which describes the worst.
std::optional<Finding> find_throttling(std::span<const GpuSensorRow> gpus);
// "power cap, thermal slowdown".
std::string throttle_reasons_text(uint64_t reasons);

}  // namespace warpglass::analysis
