#include "analysis/phases/warp_sample.h"

#include <algorithm>
#include <utility>

namespace warpglass::analysis {
namespace {

constexpr size_t kMostArrivalsTried = 256;

const Phase& phase_of(const profile::Code& code, const WarpSample::Stay& stay) {
  return *code.call_site(stay.phase).phase;
}

// A warp arrives at a barrier as it starts to wait there, and otherwise at any time in the phase.
uint64_t latest_arrival_ns(const WarpSample::Stay& stay, const Phase& phase, uint32_t deed) {
  const bool is_at_start = phase.kind == PhaseKind::kAwaitBarrier && deed == phase.ended_by;
  return is_at_start ? stay.start_ns : stay.end_ns;
}

// A producer also arrives, to say how many bytes it expects.
uint32_t signals_of(const Phase& phase) {
  return (phase.deeds & deed::kCopy) != 0 ? phase.deeds & ~deed::kArriveAtMbarrier : phase.deeds;
}

}  // namespace

// Stays come in no order of time: that of a warp which exits at once may be the last.
void WarpSample::add(const Stay& stay) {
  if (stay.start_ns >= end_ns_) return;
  stays_.push_back(stay);
  if (stays_.size() < 2 * kept_stays) return;
  const auto first_dropped = stays_.begin() + std::ssize(stays_) / 2;
  std::ranges::nth_element(stays_, first_dropped, {}, &Stay::start_ns);
  end_ns_ = first_dropped->start_ns;
  stays_.erase(first_dropped, stays_.end());
  std::erase_if(products_, [&](const auto& span) { return span.first >= end_ns_; });
}

void WarpSample::add_products(uint64_t start_ns, uint64_t end_ns) {
  if (start_ns < end_ns_) products_.emplace_back(start_ns, end_ns);
}

// While no product runs, the warps that could start one share the blame.
void WarpSample::add_exposure(KernelPhaseSums& sums) const {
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

bool WarpSample::had_to_wait(const Stay& wait) const {
  return wait.end_ns - wait.start_ns > brief_ns && wait.end_ns <= end_ns_;
}

const WarpSample::Stay* WarpSample::last_arrival(const profile::Code& code, const Stay& wait,
                                                 const Arrivals& arrivals) const {
  const uint32_t deed = phase_of(code, wait).ended_by;
  const bool is_at_barrier = phase_of(code, wait).kind == PhaseKind::kAwaitBarrier;
  const Stay* last = nullptr;
  uint64_t last_ns = 0;
  // The last warp at a barrier may pass it within one step of the timer.
  auto arrival = arrivals.lower_bound(wait.end_ns + (is_at_barrier ? 1 : 0));
  for (size_t tried = 0; arrival != arrivals.begin() && tried < kMostArrivalsTried; ++tried) {
    const Stay& other = *(--arrival)->second;
    // A copy is started long before it ends a wait, and maybe by the warp that waits.
    if (deed == deed::kCopy) return &other;
    const uint64_t arrival_ns = latest_arrival_ns(other, phase_of(code, other), deed);
    if (last != nullptr && other.end_ns < wait.start_ns) break;
    if (other.warp == wait.warp || arrival_ns < wait.start_ns) continue;
    if (!is_at_barrier) return &other;
    // A warp that arrives without waiting may have begun that phase before the others came. If it
    // has only just begun it, it has come from this very barrier.
    const bool was_released =
        arrival_ns != other.start_ns && other.start_ns + brief_ns > wait.end_ns;
    if (!was_released && arrival_ns >= last_ns)
      std::tie(last, last_ns) = std::pair(&other, arrival_ns);
  }
  return last;
}

// Records do not have an mbarrier's address, so the last arrival of the right kind counts.
std::vector<WarpSample::Ending> WarpSample::last_arrivals(const profile::Code& code) const {
  std::map<uint32_t, std::map<uint32_t, Arrivals>> by_deed;  // and by block
  for (const Stay& stay : stays_) by_deed.try_emplace(phase_of(code, stay).ended_by);
  for (auto& [deed, by_block] : by_deed) {
    for (const Stay& stay : stays_) {
      if ((signals_of(phase_of(code, stay)) & deed) == 0) continue;
      by_block[warps[stay.warp].block].emplace(stay.start_ns, &stay);
    }
  }
  std::vector<Ending> endings;
  for (const Stay& wait : stays_) {
    if (!had_to_wait(wait)) continue;
    const Arrivals& arrivals = by_deed[phase_of(code, wait).ended_by][warps[wait.warp].block];
    if (const Stay* arrival = last_arrival(code, wait, arrivals))
      endings.push_back({&wait, arrival});
  }
  return endings;
}

// Several copies are under way at once, so the last one tells the role, but not the moment. If a
// warp copies just as often as another waits for data, its copies end those waits in turn.
std::vector<WarpSample::Ending> WarpSample::copies_in_turn(const profile::Code& code) const {
  if (end_ns_ != UINT64_MAX) return {};
  std::vector<std::vector<const Stay*>> waits(warps.size());
  std::vector<std::vector<const Stay*>> copies(warps.size());
  for (const Stay& stay : stays_) {
    const Phase& phase = phase_of(code, stay);
    if (phase.kind == PhaseKind::kAwaitData) waits[stay.warp].push_back(&stay);
    if ((phase.deeds & deed::kCopy) != 0) copies[stay.warp].push_back(&stay);
  }
  std::vector<Ending> endings;
  for (size_t waiter = 0; waiter < warps.size(); ++waiter) {
    for (size_t turn = 0; turn < waits[waiter].size(); ++turn) {
      const Stay* const wait = waits[waiter][turn];
      const Stay* last = nullptr;
      for (size_t other = 0; other < warps.size(); ++other) {
        if (warps[other].block != warps[waiter].block ||
            copies[other].size() != waits[waiter].size())
          continue;
        const Stay* const copy = copies[other][turn];
        if (last == nullptr || copy->end_ns > last->end_ns) last = copy;
      }
      if (last != nullptr && last->start_ns < wait->end_ns && had_to_wait(*wait))
        endings.push_back({wait, last});
    }
  }
  return endings;
}

void WarpSample::add_enders(const profile::Code& code, KernelPhaseSums& sums) const {
  for (const auto [wait, arrival] : last_arrivals(code)) {
    PhaseSum& sum = sums.roles[warps[wait->warp].role].phases[wait->phase];
    sum.ended_by_ns[warps[arrival->warp].role] += wait->end_ns - wait->start_ns;
  }
}

void WarpSample::add_handoffs(const profile::Code& code, std::vector<Handoff>& handoffs) const {
  std::vector<Ending> endings = copies_in_turn(code);
  std::ranges::copy_if(last_arrivals(code), std::back_inserter(endings), [&](Ending ending) {
    return phase_of(code, *ending.wait).ended_by != deed::kCopy;
  });
  for (const auto [wait, arrival] : endings) {
    if (wait->warp == arrival->warp) continue;
    const uint64_t arrival_ns =
        latest_arrival_ns(*arrival, phase_of(code, *arrival), phase_of(code, *wait).ended_by);
    handoffs.push_back({warps[wait->warp].block, warps[arrival->warp].number,
                        warps[wait->warp].number, std::min(arrival_ns, wait->end_ns),
                        wait->end_ns});
  }
}

}  // namespace warpglass::analysis
