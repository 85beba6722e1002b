#pragma once

#include <cuda.h>

#include <array>
#include <limits>
#include <map>
#include <string>

#include "collect/core/launch_call.h"

namespace warpglass::collect {

constexpr double kUnknownFact = std::numeric_limits<double>::quiet_NaN();

// One launch of a kernel, as far as it is known without counters.
struct KernelRun {
  std::string symbol;  // empty for a kernel of the driver's, which takes a set of counters too
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  double cluster_size = 0;
  double registers = kUnknownFact;
  double static_shared_bytes = kUnknownFact;
  double dynamic_shared_bytes = 0;
  double configured_shared_bytes = kUnknownFact;
  uint64_t duration_ns = 0;  // rough, since it may include CUPTI's work; 0 if it is not known
  uint32_t number = 0;       // as format::CountedLaunch::number; 0 if it is not selected
  bool is_guess = false;     // it may not have run
};

// For a launch that has succeeded, and so has loaded its code.
KernelRun describe_launch(const LaunchCall& launch, std::string symbol);

using Facts = std::map<std::string, double>;  // by Nsight Compute's names

Facts device_facts(CUdevice device);
// Adds the launch's to its device's.
Facts launch_facts(const KernelRun& run, Facts device);

}  // namespace warpglass::collect
