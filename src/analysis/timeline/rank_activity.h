#pragma once

#include "analysis/timeline/merged_work.h"

// When did each process compute, and how much of its communication did that hide?
namespace warpglass::analysis::timeline {

// Times are summed over the process's GPUs. A GPU communicates while it runs a kernel of NCCL or
// NVSHMEM, or the main thread is in a call of MPI, from its first kernel on. Other kernels compute.
struct RankActivity {
  static constexpr size_t kSlices = 64;

  const Process* process = nullptr;
  uint32_t gpus = 0;
  uint64_t computing_ns = 0;
  uint64_t communicating_ns = 0;
  uint64_t exposed_ns = 0;  // of that, while the GPU did not compute
  // These three are without MPI.
  uint64_t exchange_kernels_ns = 0;
  uint64_t exposed_kernels_ns = 0;
  Instance longest_exposed;
  // In equal slices of the process's recording.
  std::array<uint64_t, kSlices> computing_in_slice_ns{};
  std::array<uint64_t, kSlices> exposed_in_slice_ns{};

  [[nodiscard]] uint64_t slice_ns() const {
    return (process->end_ns - process->start_ns) / kSlices + 1;
  }
};

class RankActivityFinder {
 public:
  void add_stretch(const Timeline& timeline);
  // Of the processes that ran a kernel.
  std::vector<RankActivity> finish();

 private:
  // All before `settled_ns` has been counted.
  struct OnGpu {
    uint64_t settled_ns = 0;
    uint64_t computes_until_ns = 0;
    uint64_t communicates_until_ns = 0;
    uint64_t in_mpi_until_ns = 0;

    void settle(uint64_t until_ns, RankActivity& activity);
  };

  std::map<uint32_t, std::pair<RankActivity, std::map<uint32_t, OnGpu>>> by_file_;
};

}  // namespace warpglass::analysis::timeline
