#include "analysis/phases/phase_observer.h"

#include <algorithm>
#include <cmath>

namespace warpglass::analysis {
namespace {

using profile::kNoCallSite;

constexpr size_t kMostRunning = 64;
// A step of the timer, and the few instructions that a wait's phase may have besides.
constexpr uint64_t kSlackNs = 64;

std::string_view role_name(uint32_t deeds) {
  const bool loads = (deeds & deed::kLoad) != 0;
  if ((deeds & deed::kMultiply) != 0) return loads ? "loads and multiplies" : "multiplies";
  if ((deeds & deed::kCopy) != 0) return "loads";
  if ((deeds & deed::kStore) != 0) return loads ? "loads and stores" : "stores";
  return loads ? "loads" : "other";
}

void add_warp(const PhaseSum& own, PhaseSum& all) {
  all.entries += own.entries;
  all.warp_ns += own.warp_ns;
  all.running_ns += own.running_ns;
  all.fewest_entries = std::min(all.fewest_entries, own.entries);
  all.most_entries = std::max(all.most_entries, own.entries);
  ++all.warps;
}

}  // namespace

PhaseId group_around(const profile::Code& code, PhaseId phase, PhaseKind kind) {
  PhaseId group = code.call_site(phase).within;
  while (group != kNoCallSite && code.call_site(group).phase->kind != kind)
    group = code.call_site(group).within;
  return group;
}

void PhaseObserver::on_phase(const profile::WarpPlace& place, PhaseId phase, uint64_t time_ns,
                             uint32_t probe_ns) {
  const auto [found, is_new] = live_.try_emplace(&place);
  Warp& warp = found->second;
  if (is_new) {
    warp.brief_ns = probe_ns + kSlackNs;
    kernels[place.kernel].probe_ns = std::max(kernels[place.kernel].probe_ns, probe_ns);
    join_sample(place, warp);
  } else if (phase == warp.phase && is_wait(facts_of(phase).kind) &&
             !facts_of(phase).counts_iterations) {
    return;
  } else {
    leave_phase(warp, time_ns);
  }
  warp.phase = phase;
  warp.since_ns = time_ns;
  ++warp.sums[phase].entries;
  if (facts_of(phase).product_size == 0) return;
  if (warp.running.size() == kMostRunning) warp.running.pop_front();
  warp.running.push_back({phase, time_ns});
}

void PhaseObserver::join_sample(const profile::WarpPlace& place, Warp& warp) {
  warp.sample = sample_for(place);
  if (warp.sample == nullptr) return;
  warp.sample->brief_ns = warp.brief_ns;
  warp.in_sample = static_cast<uint32_t>(warp.sample->warps.size());
  warp.sample->warps.push_back({place.block, place.warp});
}

void PhaseObserver::leave_phase(Warp& warp, uint64_t time_ns) const {
  warp.sums[warp.phase].warp_ns += time_ns - warp.since_ns;
  const PhaseKind kind = facts_of(warp.phase).kind;
  if (kind == PhaseKind::kAwaitProducts) end_products(warp, time_ns);
  if (warp.sample == nullptr) return;
  warp.sample->add({warp.since_ns, time_ns, warp.phase, warp.in_sample});
  if (kind == PhaseKind::kMultiply) warp.sample->add_products(warp.since_ns, time_ns);
}

// Products run in order, and a warp learns of their end only by a wait. Those that one wait covers
// share the time by their sizes.
void PhaseObserver::end_products(Warp& warp, uint64_t time_ns) const {
  auto end = warp.running.end();
  for (uint32_t left = facts_of(warp.phase).product_groups; end != warp.running.begin(); --end) {
    const uint32_t groups = facts_of(end[-1].phase).product_groups;
    if (left == 0 && groups != 0) break;
    left -= std::min(left, groups);
  }
  if (end == warp.running.begin()) return;
  const uint64_t span_ns = time_ns - std::max(warp.running.front().start_ns, warp.awaited_until_ns);
  double size = 0;
  for (auto each = warp.running.begin(); each != end; ++each)
    size += static_cast<double>(facts_of(each->phase).product_size);
  for (auto each = warp.running.begin(); each != end; ++each) {
    const double share = static_cast<double>(facts_of(each->phase).product_size) / size;
    warp.sums[each->phase].running_ns += std::llround(share * static_cast<double>(span_ns));
  }
  // Only a wait that had to wait proves that the last of them ran all that time.
  if (warp.sample != nullptr && time_ns - warp.since_ns > warp.brief_ns)
    warp.sample->add_products(end[-1].start_ns, time_ns);
  warp.awaited_until_ns = time_ns;
  warp.running.erase(warp.running.begin(), end);
}

// A warp is named after its busiest loop that copies or multiplies, or else after all that it ran.
RoleSum PhaseObserver::role_of(const Warp& warp) const {
  struct Use {
    uint64_t entries = 0;
    uint32_t deeds = 0;
  };
  std::map<PhaseId, Use> loops;
  uint32_t all_deeds = 0;
  uint32_t telling_deeds = 0;  // an access in passing, such as for a tile's number, says little
  for (const auto& [phase, sum] : warp.sums) {
    Use& loop = loops[group_around(code_, phase, PhaseKind::kLoop)];
    loop.entries = std::max(loop.entries, sum.entries);
    loop.deeds |= facts_of(phase).deeds;
    all_deeds |= facts_of(phase).deeds;
    if (facts_of(phase).kind != PhaseKind::kCompute) telling_deeds |= facts_of(phase).deeds;
  }
  const uint32_t main_deed = (all_deeds & deed::kMultiply) != 0 ? deed::kMultiply : deed::kCopy;
  RoleKind role{role_name(telling_deeds)};
  uint64_t most = 0;
  for (const auto& [loop, use] : loops) {
    if (loop == kNoCallSite || (use.deeds & main_deed) == 0) continue;
    if (use.entries > most) role.name = role_name(use.deeds);
    most = std::max(most, use.entries);
    // Which loop is the busiest may depend on the block, but the first one does not.
    if (role.main_loop == kNoCallSite) role.main_loop = loop;
  }
  for (PhaseId outer = role.main_loop; outer != kNoCallSite;
       outer = group_around(code_, outer, PhaseKind::kLoop)) {
    role.main_loop = outer;
  }
  return {role, main_deed == deed::kMultiply};
}

void PhaseObserver::on_warp_end(const profile::WarpPlace& place,
                                const profile::WarpTotals& totals) {
  const auto node = live_.extract(&place);
  if (!node) return;
  Warp& warp = node.mapped();
  leave_phase(warp, std::max(totals.start_ns + totals.clock_ns, warp.since_ns));
  const RoleSum own = role_of(warp);
  on_role(place, own.kind);
  std::vector<RoleSum>& roles = kernels[place.kernel].roles;
  auto role = std::ranges::find(roles, own.kind, &RoleSum::kind);
  if (role == roles.end()) role = roles.insert(role, own);
  if (warp.sample != nullptr)
    warp.sample->warps[warp.in_sample].role = static_cast<uint32_t>(role - roles.begin());
  ++role->warps;
  std::map<PhaseId, PhaseSum> iterations;
  for (const auto& [phase, sum] : warp.sums) {
    role->warp_ns += sum.warp_ns;
    add_warp(sum, role->phases[phase]);
    if (facts_of(phase).counts_iterations)
      iterations[group_around(code_, phase, PhaseKind::kLoop)].entries += sum.entries;
  }
  for (const auto& [loop, sum] : iterations) add_warp(sum, role->iterations[loop]);
}

}  // namespace warpglass::analysis
