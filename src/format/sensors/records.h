#pragma once

#include <optional>
#include <vector>

#include "format/records.h"

// What a GPU's sensors showed. What the GPU cannot tell is absent. See docs/contributing/format.md.
namespace warpglass::format {

// How often the driver refreshes power and energy.
constexpr uint64_t kSensorRefreshNs = 100'000'000;

struct SensorLimits {
  std::optional<uint64_t> power_mw;
  std::optional<uint64_t> sm_mhz;

  bool operator==(const SensorLimits&) const = default;
};

struct SensorReading {
  uint64_t time_ns = 0;               // on the timeline's clock
  std::optional<uint64_t> energy_mj;  // since the driver was loaded
  std::optional<uint64_t> power_mw;
  std::optional<uint64_t> celsius;
  std::optional<uint64_t> sm_mhz;
  std::optional<uint64_t> memory_mhz;
  std::optional<uint64_t> reasons;  // why the clocks are held down, in NVML's bits

  bool operator==(const SensorReading&) const = default;
};

struct SensorReadings {
  uint32_t gpu = 0;  // the process's ordinal
  SensorLimits limits;
  std::vector<SensorReading> readings;
  std::string problem;  // why there are none; else empty

  bool operator==(const SensorReadings&) const = default;
};

Bytes encode(const SensorReadings& readings);
// Throws Error for a damaged payload.
SensorReadings decode_sensor_readings(ByteView payload);

}  // namespace warpglass::format
