#include "analysis/phases/sm_sample.h"

#include <algorithm>
#include <utility>

namespace warpglass::analysis {
namespace {

constexpr size_t kMostStays = 1 << 16;
constexpr size_t kMostArrivalsTried = 256;

// A warp arrives at a barrier as it starts to wait there, and otherwise at any time in the phase.
uint64_t latest_arrival_ns(const SmSample::Stay& stay, const Phase& phase, uint32_t deed) {
  const bool is_at_start = phase.kind == PhaseKind::kAwaitBarrier && deed == phase.ended_by;
  return is_at_start ? stay.start_ns : stay.end_ns;
}

// A producer also arrives, to say how many bytes it expects.
uint32_t signals_of(const Phase& phase) {
  return (phase.deeds & deed::kCopy) != 0 ? phase.deeds & ~deed::kArriveAtMbarrier : phase.deeds;
}

}  // namespace

bool SmSample::has_room_at(uint64_t start_ns) {
  if (stays_.size() >= kMostStays) end_ns_ = std::min(end_ns_, start_ns);
  return stays_.size() < kMostStays;
}

void SmSample::add(const Stay& stay) {
  if (has_room_at(stay.start_ns)) stays_.push_back(stay);
}

void SmSample::add_products(uint64_t start_ns, uint64_t end_ns) {
  if (has_room_at(start_ns)) products_.emplace_back(start_ns, end_ns);
}

// While no product runs, the warps that could start one share the blame.
void SmSample::add_exposure(KernelPhaseSums& sums) const {
  struct Moment {
    int products = 0;  // these two are changes
    int warps = 0;
    double blame_ns = 0;  // of a warp that has been there from the start
  };
  std::map<uint64_t, Moment> moments;
  const auto at = [&](uint64_t ns) -> Moment& { return moments[std::min(ns, end_ns_)]; };
  for (const auto& [start_ns, end_ns] : products_) {
    ++at(start_ns).products;
    --at(end_ns).products;
  }
  for (const Stay& stay : stays_) {
    const int counts = sums.roles[warps[stay.warp].role].multiplies ? 1 : 0;
    at(stay.start_ns).warps += counts;
    at(stay.end_ns).warps -= counts;
  }
  if (moments.empty()) return;
  Moment now;
  uint64_t last_ns = moments.begin()->first;
  for (auto& [ns, moment] : moments) {
    const uint64_t passed_ns = ns - std::exchange(last_ns, ns);
    sums.sampled_ns += passed_ns;
    if (now.products > 0) {
      sums.multiplying_ns += passed_ns;
    } else if (now.warps > 0) {
      now.blame_ns += static_cast<double>(passed_ns) / now.warps;
    }
    moment.blame_ns = now.blame_ns;
    now.products += moment.products;
    now.warps += moment.warps;
  }
  for (const Stay& stay : stays_) {
    RoleSum& role = sums.roles[warps[stay.warp].role];
    if (role.multiplies)
      role.phases[stay.phase].exposed_ns += at(stay.end_ns).blame_ns - at(stay.start_ns).blame_ns;
  }
}

// Records do not have an mbarrier's address, so the last arrival of the right kind counts.
void SmSample::add_enders(const profile::Code& code, KernelPhaseSums& sums) const {
  using Arrivals = std::multimap<uint64_t, const Stay*>;     // by their start
  std::map<uint32_t, std::map<uint32_t, Arrivals>> by_deed;  // and by block
  const auto phase_of = [&](const Stay& stay) -> const Phase& {
    return *code.call_site(stay.phase).phase;
  };
  for (const Stay& stay : stays_) by_deed.try_emplace(phase_of(stay).ended_by);
  for (auto& [deed, by_block] : by_deed) {
    for (const Stay& stay : stays_) {
      if ((signals_of(phase_of(stay)) & deed) == 0) continue;
      by_block[warps[stay.warp].block].emplace(stay.start_ns, &stay);
    }
  }
  for (const Stay& wait : stays_) {
    if (wait.end_ns - wait.start_ns <= brief_ns || wait.end_ns > end_ns_) continue;
    const uint32_t deed = phase_of(wait).ended_by;
    const Arrivals& arrivals = by_deed[deed][warps[wait.warp].block];
    auto arrival = arrivals.lower_bound(wait.end_ns);
    for (size_t tried = 0; arrival != arrivals.begin() && tried < kMostArrivalsTried; ++tried) {
      const Stay& other = *(--arrival)->second;
      // A copy is started long before it ends a wait, and maybe by the warp that waits.
      if (deed != deed::kCopy && (other.warp == wait.warp ||
                                  latest_arrival_ns(other, phase_of(other), deed) < wait.start_ns))
        continue;
      sums.roles[warps[wait.warp].role].phases[wait.phase].ended_by_ns[warps[other.warp].role] +=
          wait.end_ns - wait.start_ns;
      break;
    }
  }
}

}  // namespace warpglass::analysis
