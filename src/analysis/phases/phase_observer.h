#pragma once

#include <deque>
#include <unordered_map>

#include "analysis/phases/warp_sample.h"
#include "profile/calls/thread_observer.h"

namespace warpglass::analysis {

// Sums each warp's time by phase, and gives the warp a role as it ends. A warp is in the phase that
// any of its lanes entered last.
class PhaseObserver : public profile::ThreadObserver {
 public:
  explicit PhaseObserver(const profile::Code& code) : code_(code) {}

  void on_phase(const profile::WarpPlace& place, PhaseId phase, uint64_t time_ns,
                uint32_t probe_ns) override;
  void on_warp_end(const profile::WarpPlace& place, const profile::WarpTotals& totals) override;

  // A replay that stopped at damage leaves warps without a role.
  [[nodiscard]] bool have_all_ended() const { return live_.empty(); }

  std::map<profile::FunctionId, KernelPhaseSums> kernels;

 protected:
  // Where a new warp's stays are to be kept, or null.
  virtual WarpSample* sample_for(const profile::WarpPlace& place) = 0;
  virtual void on_role(const profile::WarpPlace& /*place*/, const RoleKind& /*role*/) {}

 private:
  struct Products {
    PhaseId phase;
    uint64_t start_ns;
  };
  struct Warp {
    PhaseId phase = profile::kNoCallSite;
    uint64_t since_ns = 0;
    uint64_t brief_ns = 0;
    std::map<PhaseId, PhaseSum> sums;
    std::deque<Products> running;
    uint64_t awaited_until_ns = 0;
    WarpSample* sample = nullptr;
    uint32_t in_sample = 0;
  };

  [[nodiscard]] const Phase& facts_of(PhaseId phase) const { return *code_.call_site(phase).phase; }
  void join_sample(const profile::WarpPlace& place, Warp& warp);
  void leave_phase(Warp& warp, uint64_t time_ns) const;
  void end_products(Warp& warp, uint64_t time_ns) const;
  [[nodiscard]] RoleSum role_of(const Warp& warp) const;

  const profile::Code& code_;
  std::unordered_map<const profile::WarpPlace*, Warp> live_;
};

}  // namespace warpglass::analysis
