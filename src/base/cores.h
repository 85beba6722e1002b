#pragma once

#include <sched.h>

#include <thread>

namespace warpglass {

// Those that this process may run on, which under Slurm or taskset are not all of the machine's.
inline unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                         : std::thread::hardware_concurrency();
}

}  // namespace warpglass
