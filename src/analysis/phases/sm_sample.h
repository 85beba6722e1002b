#pragma once

#include "analysis/phases/phase_sums.h"

namespace warpglass::analysis {

// All that the warps of one SM did in one launch, for what only their times together can tell.
struct SmSample {
  struct Stay {
    uint64_t start_ns = 0;
    uint64_t end_ns = 0;
    PhaseId phase = 0;
    uint32_t warp = 0;  // an index into `warps`
  };
  struct Warp {
    uint32_t block = 0;
    uint32_t role = 0;
  };

  // Past a limit, these two drop what they get, and the sample ends where that starts.
  void add(const Stay& stay);
  void add_products(uint64_t start_ns, uint64_t end_ns);

  // Adds the sample's time, and each phase's exposed time.
  void add_exposure(KernelPhaseSums& sums) const;
  // Adds, for each wait, the roles that ended it.
  void add_enders(const profile::Code& code, KernelPhaseSums& sums) const;

  std::vector<Warp> warps;
  uint64_t brief_ns = 0;  // a wait no longer than this did not have to wait

 private:
  bool has_room_at(uint64_t start_ns);

  std::vector<Stay> stays_;
  std::vector<std::pair<uint64_t, uint64_t>> products_;
  uint64_t end_ns_ = UINT64_MAX;
};

}  // namespace warpglass::analysis
