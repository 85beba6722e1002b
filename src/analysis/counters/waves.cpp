#include "analysis/counters/waves.h"

namespace warpglass::analysis {

std::vector<profile::Wave> waves_from_start(const profile::ScheduledLaunch& launch) {
  std::vector<profile::Wave> waves = launch.waves;
  for (profile::Wave& wave : waves) {
    wave.first_start_ns -= launch.launch.start_ns;
    wave.last_start_ns -= launch.launch.start_ns;
    wave.last_end_ns -= launch.launch.start_ns;
  }
  return waves;
}

}  // namespace warpglass::analysis
