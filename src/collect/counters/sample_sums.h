#pragma once

#include <chrono>
#include <vector>

#include "collect/core/kernel_run.h"
#include "collect/counters/sampled_cubins.h"
#include "cuda/nvml.h"

namespace warpglass::collect {

struct SampledPlace {
  uint32_t cubin = 0;
  format::InstructionSamples instruction;
};

// Gives samples and counts of instructions to their kernels, and sums them over launches.
class SampleSums {
 public:
  SampleSums(Recording& recording, SampledCubins& cubins)
      : recording_(recording), cubins_(cubins) {}

  // Those of the launches that are added next.
  void set_clocks(cuda::Clocks clocks) { clocks_ = clocks; }
  // What one call's kernels gave. Samples of a function that several kernels of a graph may have
  // called count as dropped. `count_launches` is false where another run counts them.
  void add(const std::vector<KernelRun>& runs, const std::vector<SampledPlace>& places,
           uint64_t dropped, bool count_launches);
  void write();
  // Once a second.
  void write_if_due();

 private:
  struct Sum {
    uint64_t launches = 0;
    uint64_t dropped = 0;
    uint64_t sm_mhz = 0;  // these two are summed over the launches
    uint64_t memory_mhz = 0;
    std::map<std::pair<std::string, uint32_t>, format::InstructionSamples> instructions;
  };

  uint32_t cubin_of(const std::string& kernel);

  Recording& recording_;
  SampledCubins& cubins_;
  cuda::Clocks clocks_;
  std::map<std::string, uint32_t> last_cubins_;           // by kernel
  std::map<std::pair<std::string, uint32_t>, Sum> sums_;  // by kernel and cubin
  std::chrono::steady_clock::time_point written_;
};

}  // namespace warpglass::collect
