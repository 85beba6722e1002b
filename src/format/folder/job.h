#pragma once

#include <cstdint>
#include <string>

namespace warpglass::format {

// This process's place in a parallel job, from what its launcher put in the environment.
struct Job {
  uint32_t rank = 0;
  uint32_t ranks = 0;  // 0 outside a job
  std::string id;      // the same in all ranks; a later job may have it again

  // Knows torchrun, Open MPI, MPICH and its relatives, and srun.
  static Job from_environment();
};

}  // namespace warpglass::format
