#pragma once

#include "analysis/timeline/summary.h"

// Which kernels and launches are worth a closer look?
namespace warpglass::analysis {

// Which kernels the user wants explained, by their names.
using WantedKernels = std::function<bool(const std::string&)>;

// At most three of those, the costliest first: the first, and those with a twentieth of all
// kernels' time. The kernels of NCCL and NVSHMEM cannot run alone, and are left out.
std::vector<const timeline::KernelTotal*> leading_kernels(const TimelineSummary& summary,
                                                          const WantedKernels& is_wanted);

// Filters for another run of the program, as `record` takes them.
struct Focus {
  static constexpr uint32_t kMaxLaunches = 16;

  std::string kernel;  // a regular expression
  uint32_t launch_skip = 0;
  uint32_t launch_count = 0;
};

// The shortest stretch of launches that has a typical one of each leading kernel. If that is too
// long, one launch of each by itself. Typical is within a factor of two of the length at which half
// of the kernel's time lies in longer launches.
std::vector<Focus> choose_focuses(const Report& report, const WantedKernels& is_wanted);

}  // namespace warpglass::analysis
