#include "profile/calls/replay.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/progress.h"
#include "profile/calls/event_reader.h"
#include "profile/calls/launch_tracker.h"

namespace warpglass::profile {
namespace {

using Events = std::span<const format::Event>;

// Far more than the GPUs of one process hold at once, so only a damaged file gets here.
constexpr size_t kMaxLiveWarps = size_t{1} << 18;

// Hands the runs of one process's event chunks to their warps.
class ProcessReplay {
 public:
  ProcessReplay(const Profile& profile, uint32_t index, Trace& trace, ThreadObserver* observer,
                const LaunchExtent* only = nullptr)
      : process_(profile.processes[index]),
        index_(index),
        only_(only),
        choice_(profile.choice),
        target_{profile.code, process_.probes, profile.origin_ns, trace.tree,
                trace.losses, trace.debts,     observer},
        launches_(process_, index, trace) {}

  void add(const format::EventBlock& block) {
    Events rest = block.events;
    for (const format::WarpRun& run : block.runs) {
      const Events events = rest.first(std::min<size_t>(run.events, rest.size()));
      rest = rest.subspan(events.size());
      if (!events.empty()) add_run({block.context, block.buffer, run.key}, run, events);
    }
    launches_.chunk_ended();
  }

  void finish() {
    abandon_all();
    launches_.file_ended();
  }

 private:
  using WarpKey = std::array<uint32_t, 3>;  // context, buffer, key

  void add_run(const WarpKey& key, const format::WarpRun& run, Events events) {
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
    launches_.warp_ended(warp, true);
    warps_.erase(found);
    add_ownerless(key, events.subspan(own));
  }

  void start_warp(const WarpKey& key, const format::WarpIdentity& identity,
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
    launches_.warp_started(
        warps_.try_emplace(key, target_, place, entry, costs_of(place, probe->batch_size))
            .first->second);
  }

  // Passes over the events of a warp that was not chosen, up to its exit: they are no loss.
  Events after_unchosen_warp(const WarpKey& key, Events events) {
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
  void add_ownerless(const WarpKey& key, Events events) {
    for (const format::Event& event : events) {
      if (event.site != kWaitSite) {
        ++target_.losses.stray_records;
        continue;
      }
      ++target_.losses.buffer_waits;
      if (early_waits_.size() < kMaxLiveWarps) early_waits_.try_emplace(key, event.time_ns);
    }
  }

  void end_early_wait(const WarpKey& key, uint64_t time_ns) {
    if (const auto wait = early_waits_.extract(key)) {
      target_.losses.buffer_wait_ns += std::max(time_ns, wait.mapped()) - wait.mapped();
    }
  }

  [[nodiscard]] ProbeCosts costs_of(const WarpPlace& place, uint32_t batch_size) const {
    const auto found = process_.contexts.find(place.context);
    if (found == process_.contexts.end()) return {};
    const format::Context& context = found->second;
    const auto& by_sm = batch_size > 1 ? context.batch_cost_ns : context.probe_cost_ns;
    if (by_sm.empty()) return {};
    // SM numbers may have gaps, and so run past the SM count; any SM's cost is a fair guess.
    return {by_sm[place.sm % by_sm.size()], context.held_cost_ns, batch_size};
  }

  void abandon(WarpReplay& warp) {
    warp.abandon();
    launches_.warp_ended(warp, false);
  }

  void abandon_all() {
    for (auto& [key, warp] : warps_) abandon(warp);
    warps_.clear();
    unchosen_.clear();
  }

  const RecordedProcess& process_;
  uint32_t index_;
  const LaunchExtent* only_;
  const LaunchChoice& choice_;
  ReplayTarget target_;
  LaunchTracker launches_;
  std::map<WarpKey, WarpReplay> warps_;
  std::map<WarpKey, LaneMask> unchosen_;     // the live lanes of warps that the choice leaves out
  std::map<WarpKey, uint64_t> early_waits_;  // when each began
};

}  // namespace

Trace replay(const Profile& profile, ThreadObserver* observer) {
  Trace trace;
  Progress progress;
  const uint64_t all_bytes = std::max<uint64_t>(profile.bytes(), 1);
  uint64_t bytes_before = 0;
  for (uint32_t index = 0; index < profile.processes.size(); ++index) {
    const RecordedProcess& process = profile.processes[index];
    if (process.bytes == 0) continue;
    ProcessReplay process_replay(profile, index, trace, observer);
    EventReader events(process);
    while (const format::EventBlock* const block = events.next()) {
      process_replay.add(*block);
      progress.show(fmt::format("reading the trace: {}%",
                                100 * (bytes_before + events.position()) / all_bytes));
    }
    process_replay.finish();
    if (!events.damage().empty()) trace.damaged_events[index] = events.damage();
    bytes_before += process.bytes;
  }
  std::ranges::sort(trace.launches, {}, [](const TracedLaunch& launch) {
    return std::tuple(launch.start_ns, launch.process, launch.context, launch.number);
  });
  return trace;
}

CallTree replay_launch(const Profile& profile, const LaunchExtent& launch,
                       ThreadObserver& observer) {
  Trace trace;
  ProcessReplay process_replay(profile, launch.process, trace, &observer, &launch);
  EventReader events(profile.processes[launch.process], {launch.start_ns, launch.end_ns});
  while (const format::EventBlock* const block = events.next()) process_replay.add(*block);
  process_replay.finish();
  return std::move(trace.tree);
}

}  // namespace warpglass::profile
