#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

// What the hardware counters and the PC sampler found, whether we recorded it or Nsight Compute
// did.
namespace warpglass::profile {

// Metrics go by CUPTI's names, and facts of the launch and the device by Nsight Compute's, such as
// launch__registers_per_thread. Values are in base units: ns, bytes, cycles, Hz, percent.
struct MetricValues {
  std::shared_ptr<const std::vector<std::string>> names;  // sorted; many launches share one list
  std::vector<double> values;                             // NaN where one was not measured

  [[nodiscard]] std::optional<double> find(std::string_view name) const {
    if (!names) return std::nullopt;
    const auto found = std::lower_bound(names->begin(), names->end(), name);
    if (found == names->end() || *found != name) return std::nullopt;
    const double value = values[found - names->begin()];
    return value == value ? std::optional(value) : std::nullopt;
  }
};

struct MeasuredLaunch {
  uint32_t process = 0;
  uint32_t context = 0;
  uint32_t number = 0;  // from 1, over the context's launches that match the kernel filter
  std::string kernel;   // demangled, with its signature
  std::string device_name;
  uint32_t arch = 0;  // 90 for sm_90
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  uint32_t passes = 0;  // 0 if not known
  bool from_ncu = false;
  MetricValues metrics;
  uint64_t launches = 1;  // more where it is the mean of this launch and of later ones like it
};

struct SampledInstruction {
  std::string symbol;                      // of its function, as in the cubin
  uint32_t offset = 0;                     // from that function's first instruction
  std::map<std::string, uint64_t> stalls;  // samples by reason: "long_scoreboard", "selected"
  std::optional<uint64_t> executed;        // by warps
  std::optional<uint64_t> thread_executed;
};

// The samples of one kernel and its callees, summed over its sampled launches.
struct SampledKernel {
  std::string kernel;  // as MeasuredLaunch::kernel
  std::shared_ptr<const Bytes> cubin;
  uint64_t launches = 0;
  uint64_t dropped_samples = 0;
  std::vector<SampledInstruction> instructions;
  MetricValues clocks;  // the means over its launches; empty if they were not read
};

struct Measurements {
  std::deque<MeasuredLaunch> launches;
  std::vector<SampledKernel> sampled;
};

}  // namespace warpglass::profile
