#include "collect/live/live_recorder.h"
#include "collect/sensors/sensor_recorder.h"
#include "collect/timeline/companion.h"

namespace warpglass::collect::timeline {

std::vector<std::unique_ptr<Companion>> make_companions(const format::Settings& settings,
                                                        Output& output) {
  std::vector<std::unique_ptr<Companion>> companions;
  companions.push_back(std::make_unique<SensorRecorder>(output));
  if (settings.timeline.live_counters) {
    companions.push_back(
        std::make_unique<LiveRecorder>(output, settings.timeline.live_interval_ns));
  }
  return companions;
}

}  // namespace warpglass::collect::timeline
