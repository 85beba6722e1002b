#include "profile/calls/buffer_replay.h"

#include <algorithm>
#include <utility>

namespace warpglass::profile {
namespace {

// Far more than share a few buffers at once, so only a damaged file gets here.
constexpr size_t kMaxLiveWarps = size_t{1} << 14;

}  // namespace

BufferReplay::BufferReplay(const Profile& profile, uint32_t process, ReplaySums& sums,
                           ThreadObserver* observer, const LaunchExtent* only)
    : process_(profile.processes[process]),
      index_(process),
      only_(only),
      choice_(profile.choice),
      target_{profile.code, process_.probes, profile.origin_ns, sums.tree,
              sums.losses,  sums.debts,      observer} {}

WarpNews BufferReplay::add(const format::EventBlock& block) {
  Events rest = block.events;
  for (const format::WarpRun& run : block.runs) {
    const Events events = rest.first(std::min<size_t>(run.events, rest.size()));
    rest = rest.subspan(events.size());
    if (!events.empty()) add_run({block.context, block.buffer, run.key}, run, events);
  }
  return std::exchange(news_, {});
}

WarpNews BufferReplay::finish() {
  abandon_all();
  return std::exchange(news_, {});
}

void BufferReplay::add_run(const WarpKey& key, const format::WarpRun& run, Events events) {
  if (run.start) {
    start_warp(key, *run.start, events.front());
    events = events.subspan(1);
  }
  const auto found = warps_.find(key);
  if (found == warps_.end()) {
    add_ownerless(key, after_unchosen_warp(key, events));
    return;
  }
  WarpReplay& warp = found->second;
  // The key is free again from the warp's exit, so waits at the end may be the next warp's.
  size_t own = events.size();
  while (own > 0 && events[own - 1].site == kWaitSite) --own;
  warp.replay(events.first(own));
  if (!warp.ended()) {
    warp.replay(events.subspan(own));
    return;
  }
  note_end(warp, true);
  warps_.erase(found);
  add_ownerless(key, events.subspan(own));
}

void BufferReplay::start_warp(const WarpKey& key, const format::WarpIdentity& identity,
                              const format::Event& entry) {
  end_early_wait(key, entry.time_ns);
  unchosen_.erase(key);
  if (const auto stale = warps_.find(key); stale != warps_.end()) {
    abandon(stale->second);
    warps_.erase(stale);
  }
  if (only_ != nullptr && (key[0] != only_->context || identity.launch != only_->number)) return;
  const Probe* const probe = process_.probes.find(entry.site);
  if (probe == nullptr || probe->kind != SiteKind::kKernelEntry || entry.lanes == 0) {
    ++target_.losses.stray_records;
    return;
  }
  if (warps_.size() + unchosen_.size() == kMaxLiveWarps) abandon_all();
  if (!choice_.has(target_.code.function(probe->function).name,
                   {index_, key[0], identity.launch})) {
    unchosen_[key] = entry.lanes;
    return;
  }
  const WarpPlace place{index_,        key[0],      identity.launch, identity.block,
                        identity.warp, identity.sm, probe->function};
  warps_.try_emplace(key, target_, place, entry, costs_of(place, *probe));
  news_.started.push_back({place, entry.time_ns});
}

// Passes over the events of a warp that was not chosen, up to its exit: they are no loss.
BufferReplay::Events BufferReplay::after_unchosen_warp(const WarpKey& key, Events events) {
  const auto warp = unchosen_.find(key);
  if (warp == unchosen_.end()) return events;
  for (; !events.empty() && warp->second != 0; events = events.subspan(1)) {
    const Probe* const probe = process_.probes.find(events.front().site);
    if (probe != nullptr && probe->kind == SiteKind::kExit) warp->second &= ~events.front().lanes;
  }
  if (warp->second == 0) unchosen_.erase(warp);
  return events;
}

// A warp may wait for room for its very first record; anything else without a warp is lost.
void BufferReplay::add_ownerless(const WarpKey& key, Events events) {
  for (const format::Event& event : events) {
    if (event.site != kWaitSite) {
      ++target_.losses.stray_records;
      continue;
    }
    if (event.lanes == 0) continue;
    ++target_.losses.buffer_waits;
    if (early_waits_.size() < kMaxLiveWarps) early_waits_.try_emplace(key, event.time_ns);
  }
}

void BufferReplay::end_early_wait(const WarpKey& key, uint64_t time_ns) {
  if (const auto wait = early_waits_.extract(key)) {
    target_.losses.buffer_wait_ns += std::max(time_ns, wait.mapped()) - wait.mapped();
  }
}

ProbeCosts BufferReplay::costs_of(const WarpPlace& place, const Probe& entry) const {
  ProbeCosts costs{.stay_in_times = entry.has_phases};
  const auto found = process_.contexts.find(place.context);
  if (found == process_.contexts.end()) return costs;
  const format::Context& context = found->second;
  const auto& by_sm = entry.batch_size > 1 ? context.batch_cost_ns : context.probe_cost_ns;
  if (entry.is_quick) {
    costs.writing_ns = context.quick_cost_ns;
    costs.new_lanes_ns = context.new_lanes_cost_ns;
  } else if (!by_sm.empty()) {
    // SM numbers may have gaps, and so run past the SM count; any SM's cost is a fair guess.
    costs = {by_sm[place.sm % by_sm.size()], context.held_cost_ns, entry.batch_size,
             entry.has_phases};
  }
  return costs;
}

void BufferReplay::abandon(WarpReplay& warp) {
  warp.abandon();
  note_end(warp, false);
}

void BufferReplay::abandon_all() {
  for (auto& [key, warp] : warps_) abandon(warp);
  warps_.clear();
  unchosen_.clear();
}

void BufferReplay::note_end(const WarpReplay& warp, bool exited) {
  news_.ended.push_back({{warp.place(), warp.raw_start_ns()},
                         warp.raw_last_ns(),
                         warp.records(),
                         warp.lane_time(),
                         warp.longest_lane_ns(),
                         warp.threads(),
                         exited});
}

}  // namespace warpglass::profile
