#pragma once

#include "analysis/sensors/energy.h"
#include "analysis/timeline/merged_work.h"
#include "profile/sensors/sensors.h"

// What is kept of the readings of the GPUs' sensors.
namespace warpglass::analysis {

struct SensorRange {
  uint64_t readings = 0;
  double least = 0;
  double mean = 0;
  double most = 0;

  void add(double value);
};

struct GpuSensorSum {
  uint32_t gpu = 0;  // in Timeline::gpus
  uint64_t readings = 0;
  format::SensorLimits limits;
  uint64_t duration_ns = 0;  // from the first reading to the last, less pauses
  std::optional<Energy> energy;
  SensorRange watts, celsius, sm_mhz, memory_mhz;
  uint64_t at_work = 0;          // readings
  SensorRange throttled_sm_mhz;  // of those among them that show the clocks held down
  uint64_t throttled = 0;
  uint64_t reasons = 0;
  timeline::Instance longest_throttling;
};

// The ranges of one name that were long enough for the sensor. Where they overlap, as those of
// several ranks do, the time counts once.
struct RangeEnergySum {
  timeline::NameId name_id = 0;
  timeline::NameId domain_id = 0;
  uint32_t gpu = 0;
  uint64_t ranges = 0;
  uint64_t left_out = 0;  // as too short
  uint64_t duration_ns = 0;
  Energy energy;
};

struct SensorSums {
  std::vector<GpuSensorSum> gpus;
  std::vector<RangeEnergySum> ranges;
  std::string problem;  // why some GPU has no readings

  // They must be of other GPUs.
  void add(SensorSums&& more);
};

class SensorFinder {
 public:
  void add_stretch(const timeline::Timeline& timeline, const profile::Sensors& sensors);
  SensorSums finish(const profile::Sensors& sensors);

 private:
  struct RangesOfName {
    std::vector<std::pair<uint64_t, uint64_t>> long_ones;
    uint64_t short_ones = 0;
  };
  // By name and domain.
  using Ranges = std::map<std::pair<timeline::NameId, timeline::NameId>, RangesOfName>;

  static void gather(const timeline::Timeline& timeline, const timeline::Process& process,
                     Ranges& ranges);
  static void add_energy(const EnergyCurve& curve, RangesOfName& ranges, RangeEnergySum& sum);

  std::map<uint32_t, Ranges> by_gpu_;
};

// Counts the readings that show throttling.
void count_throttled_readings(const profile::GpuReadings& all, GpuSensorSum& sum);

}  // namespace warpglass::analysis
