#pragma once

#include <map>

#include "format/sensors/records.h"
#include "profile/timeline/timeline.h"

namespace warpglass::profile {

struct GpuReadings {
  struct Taken : format::SensorReading {
    const timeline::Process* process = nullptr;
    bool at_work = false;  // its process had work on the GPU about then
  };

  format::SensorLimits limits;
  std::vector<Taken> readings;  // of all processes that used the GPU, by the timeline's time
  const timeline::Process* process = nullptr;  // the first of them
  std::string problem;                         // why some process could not read them
};

// The readings of the GPUs' sensors beside a timeline.
class Sensors {
 public:
  void add(const timeline::Process& process, const format::SensorReadings& chunk);
  // After the last chunk.
  void sort();
  // For each stretch.
  void note_work(const timeline::Timeline& timeline);
  void add_series(timeline::Timeline& timeline) const;

  std::map<uint32_t, GpuReadings> gpus;  // by their index in Timeline::gpus
};

}  // namespace warpglass::profile
