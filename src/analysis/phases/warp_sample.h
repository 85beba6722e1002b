#pragma once

#include "analysis/phases/phase_sums.h"

namespace warpglass::analysis {

// A warp's wait ends at `resume_ns`, because of what another of its block did by `arrival_ns`.
struct Handoff {
  uint32_t block = 0;
  uint32_t from_warp = 0;
  uint32_t to_warp = 0;
  uint64_t arrival_ns = 0;
  uint64_t resume_ns = 0;
};

// All that the warps of an SM or a block did in one launch, for what only their times together can
// tell.
struct WarpSample {
  // One warp's time in a phase, from entering it to leaving it.
  struct Stay {
    uint64_t start_ns = 0;
    uint64_t end_ns = 0;
    PhaseId phase = 0;
    uint32_t warp = 0;  // an index into `warps`
  };
  struct Warp {
    uint32_t block = 0;
    uint32_t number = 0;  // in its block
    uint32_t role = 0;
  };

  // At twice `kept_stays`, the later half is dropped, and the sample ends where that starts.
  void add(const Stay& stay);
  void add_products(uint64_t start_ns, uint64_t end_ns);

  // Adds the sample's time, and each phase's exposed time.
  void add_exposure(KernelPhaseSums& sums) const;
  // Adds, for each wait, the roles that ended it.
  void add_enders(const profile::Code& code, KernelPhaseSums& sums) const;
  // Of the waits whose end can be traced to one moment of another warp.
  void add_handoffs(const profile::Code& code, std::vector<Handoff>& handoffs) const;

  size_t kept_stays = 1 << 16;
  std::vector<Warp> warps;
  uint64_t brief_ns = 0;  // a wait no longer than this did not have to wait

 private:
  struct Ending {
    const Stay* wait;
    const Stay* arrival;
  };

  using Arrivals = std::multimap<uint64_t, const Stay*>;  // by their start

  [[nodiscard]] bool had_to_wait(const Stay& wait) const;
  [[nodiscard]] const Stay* last_arrival(const profile::Code& code, const Stay& wait,
                                         const Arrivals& arrivals) const;
  [[nodiscard]] std::vector<Ending> last_arrivals(const profile::Code& code) const;
  [[nodiscard]] std::vector<Ending> copies_in_turn(const profile::Code& code) const;

  std::vector<Stay> stays_;
  std::vector<std::pair<uint64_t, uint64_t>> products_;
  uint64_t end_ns_ = UINT64_MAX;
};

}  // namespace warpglass::analysis
