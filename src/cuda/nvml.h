#pragma once

#include <string>

#include "format/sensors/records.h"

namespace warpglass::cuda {

struct Clocks {
  uint32_t sm_mhz = 0;  // 0 where it cannot be read
  uint32_t memory_mhz = 0;
};

// Loads NVML without starting it, and gives why it could not, or "". A thread that the program
// waits for must not do this: the program may hold the loader's lock meanwhile.
std::string load_nvml();

// One GPU's sensors, through NVML, which comes with the driver and is opened at run time. The first
// one takes tens of milliseconds to make. Any thread may use it.
class GpuSensors {
 public:
  // Throws Error if there is no NVML, or it does not know this GPU.
  explicit GpuSensors(const std::string& uuid);

  [[nodiscard]] Clocks clocks() const;
  [[nodiscard]] format::SensorLimits limits() const;
  // Takes some milliseconds. It has no time yet.
  [[nodiscard]] format::SensorReading read() const;

 private:
  void* device_ = nullptr;
};

}  // namespace warpglass::cuda
