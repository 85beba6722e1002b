#include "profile/calls/warp_replay.h"

#include <algorithm>
#include <utility>

namespace warpglass::profile {

WarpReplay::WarpReplay(const ReplayTarget& target, const WarpPlace& place,
                       const format::Event& entry, ProbeCosts costs)
    : target_(target),
      tree_(target.tree),
      place_(place),
      costs_(costs),
      raw_start_ns_(entry.time_ns),
      raw_last_ns_(entry.time_ns),
      launched_(entry.lanes),
      live_(entry.lanes),
      previous_(entry.lanes),
      stacks_(target.tree.root_for(place.kernel)) {
  const NodeId root = stacks_.node(0);
  tree_[root].calls += threads();
  ++tree_[root].warp_calls;
  if (target_.observer != nullptr) {
    target_.observer->on_context_change(place_, live_, timeline_ns(0), tree_, root);
  }
}

[[gnu::flatten]] void WarpReplay::replay(std::span<const format::Event> events) {
  for (const format::Event& event : events) {
    advance_clock(event);
    if (event.site == kWaitSite) continue;
    ++records_;
    const uint32_t site = event.site & kSiteMask;
    repeats_ = event.site >> kRepeatsShift;
    const Probe* probe = module_.find(site);
    if (probe == nullptr) [[unlikely]] {
      module_ = target_.probes.module_near(site);
      probe = module_.find(site);
    }
    const LaneMask lanes = probe != nullptr ? event.lanes & live_ : 0;
    if (lanes != event.lanes) ++target_.losses.stray_records;
    if (lanes == 0) continue;
    if (ends_batch(probe->kind)) held_ = 0;
    // These were written before the function was folded.
    if (probe->is_in_folded &&
        (probe->kind == SiteKind::kReturn || probe->kind == SiteKind::kFrameChange))
      continue;
    apply(*probe, lanes);
  }
}

void WarpReplay::advance_clock(const format::Event& event) {
  const uint64_t elapsed_ns = std::max(event.time_ns, raw_last_ns_) - raw_last_ns_;
  raw_last_ns_ += elapsed_ns;
  if (costs_.stay_in_times) [[unlikely]] {
    uncharged_ns_ += elapsed_ns;
    if (getting_room_ && found_buffer_full_) target_.losses.buffer_wait_ns += elapsed_ns;
  } else if (getting_room_) [[unlikely]] {
    (found_buffer_full_ ? target_.losses.buffer_wait_ns : probe_ns_) += elapsed_ns;
  } else {
    const uint64_t cost_ns = (held_ == 0 ? costs_.writing_ns : costs_.holding_ns) + extra_cost_ns_;
    const uint64_t own_ns = target_.debts.without_cost(elapsed_ns, cost_ns, [&] {
      return std::pair(stacks_.node(event.lanes != 0 ? first_lane(event.lanes) : 0), event.site);
    });
    uncharged_ns_ += own_ns;
    probe_ns_ += elapsed_ns - own_ns;
  }
  extra_cost_ns_ =
      std::exchange(recorded_lanes_, event.lanes) != event.lanes ? costs_.new_lanes_ns : 0;
  getting_room_ = event.site == kWaitSite;
  if (++held_ >= costs_.batch_size) held_ = 0;
  if (!getting_room_) [[likely]] {
    return;
  }
  held_ = 0;
  recorded_lanes_ = 0;
  found_buffer_full_ = event.lanes != 0;
  if (found_buffer_full_) ++target_.losses.buffer_waits;
}

// Charges the time since the last record to the lanes that ran in it, then does what this one says.
void WarpReplay::apply(const Probe& probe, LaneMask lanes) {
  const LaneMask back_from_unknown =
      (lanes & indirect_) != 0 ? resolve_indirect_calls(probe, lanes) : 0;
  const NodeId node = stacks_.node(first_lane(lanes));
  tree_[node].probe_ns += std::exchange(probe_ns_, 0);
  if (probe.calls_folded && back_from_unknown == 0) [[unlikely]] {
    apply_counted(probe, lanes);
    return;
  }
  const LaneMask active = stacks_.lanes_in(node, lanes | (previous_ & live_));
  const bool keeps_frame =
      (frame_of(node) == probe.frame && probe.kind != SiteKind::kFrameChange) || probe.is_in_folded;
  if ((lanes & ~active) == 0 && back_from_unknown == 0 && keeps_frame) [[likely]] {
    charge(node, active, uncharged_ns_);
    ledger_.add_active(active, uncharged_ns_);
    clock_ns_ += std::exchange(uncharged_ns_, 0);
    apply_to_group(probe, lanes, lanes, node);
  } else {
    charge_scattered(lanes);
    clock_ns_ += std::exchange(uncharged_ns_, 0);
    if (probe.has_phases) tell_of_phase(probe);
    for_each_group(back_from_unknown, [&](LaneMask group, NodeId at) { leave(group, at); });
    if (!probe.is_in_folded && (is_call(probe.kind) || probe.kind == SiteKind::kFrameChange ||
                                probe.kind == SiteKind::kReturn)) {
      change_frames(lanes, probe.frame);
    }
    for_each_group(lanes,
                   [&](LaneMask group, NodeId at) { apply_to_group(probe, group, lanes, at); });
  }
  previous_ = lanes;
  after_counted_ns_ = 0;
}

[[gnu::noinline]] void WarpReplay::tell_of_phase(const Probe& probe) const {
  if (target_.observer != nullptr && probe.kind == SiteKind::kFrameChange &&
      probe.frame != kNoCallSite && target_.code.call_site(probe.frame).phase) {
    target_.observer->on_phase(place_, probe.frame, timeline_ns(clock_ns_), costs_.writing_ns);
  }
}

// Such a record comes after the calls that it counts, which fill the time since the last record.
// Only their lanes run between two of them. One call's share of the time is kept for the way to the
// next record, on which that record's lanes run too.
[[gnu::noinline]] void WarpReplay::apply_counted(const Probe& probe, LaneMask lanes) {
  const uint64_t calls_ns = uncharged_ns_ - after_counted_ns_;
  const auto charge_with_previous = [&](uint64_t duration_ns) {
    uncharged_ns_ = duration_ns;
    if (duration_ns != 0) charge_scattered(lanes);
    clock_ns_ += duration_ns;
  };
  // Counters that are written together have one time, and the first of them has taken it all.
  if (calls_ns != 0) {
    const LaneMask lead_in = after_counted_ns_ == 0 ? previous_ : 0;
    charge_with_previous(after_counted_ns_);
    after_counted_ns_ = std::max<uint64_t>(calls_ns / (repeats_ + 1), 1);
    previous_ = 0;
    charge_with_previous(calls_ns - after_counted_ns_);
    previous_ = lead_in;
    uncharged_ns_ = after_counted_ns_;
  }
  previous_ |= lanes;
  if (!probe.is_in_folded) change_frames(lanes, probe.frame);
  for_each_group(lanes,
                 [&](LaneMask group, NodeId at) { apply_to_group(probe, group, lanes, at); });
}

void WarpReplay::apply_to_group(const Probe& probe, LaneMask group, LaneMask lanes, NodeId node) {
  switch (probe.kind) {
    case SiteKind::kCall:
    case SiteKind::kExternalCall:
      if (probe.calls_folded) [[unlikely]] {
        count_calls(group, lanes, node, probe.call_site, probe.callee, repeats_ + 1);
      } else {
        enter(group, lanes, node, probe.call_site, probe.callee);
      }
      break;
    case SiteKind::kIndirectCall:
      indirect_ |= group;
      for_each_lane(group, [&](uint32_t lane) { indirect_sites_[lane] = probe.call_site; });
      break;
    case SiteKind::kReturn:
    case SiteKind::kExternalReturn:
      return_from(probe, group, node);
      break;
    case SiteKind::kExit:
      end_lanes(group, true);
      break;
    case SiteKind::kFrameChange:
    case SiteKind::kKernelEntry:
    case SiteKind::kFunctionEntry:  // direct calls pass it too, and they have entered already
      break;
  }
}

// A lane's first record after an indirect call tells where the call went. Gives the lanes that are
// back in the caller already, having been in code without probes.
[[gnu::noinline]] LaneMask WarpReplay::resolve_indirect_calls(const Probe& probe, LaneMask lanes) {
  LaneMask back_from_unknown = 0;
  for_each_group(lanes & indirect_, [&](LaneMask group, NodeId caller) {
    while (group != 0) {
      const CallSiteId site = indirect_sites_[first_lane(group)];
      LaneMask from_site = 0;
      for_each_lane(group, [&](uint32_t lane) {
        from_site |= LaneMask{indirect_sites_[lane] == site} << lane;
      });
      // The two callers differ if the call was made in a folded function.
      const bool back = probe.kind != SiteKind::kFunctionEntry &&
                        (probe.function == real_function_of(caller) ||
                         probe.function == target_.code.call_site(site).caller);
      if (back) back_from_unknown |= from_site;
      if (!back && probe.is_in_folded) {
        count_calls(from_site, lanes, caller, site, probe.function, 1);
      } else {
        enter(from_site, lanes, caller, site, back ? kUnknownFunction : probe.function);
      }
      group &= ~from_site;
    }
  });
  indirect_ &= ~lanes;
  last_call_record_ = 0;  // if this record is a call itself, that is another call
  return back_from_unknown;
}

// Lanes that came by different ways can run one function together; their nodes share the time.
[[gnu::noinline]] void WarpReplay::charge_scattered(LaneMask lanes) {
  LaneMask active = 0;
  for_each_group(lanes, [&](LaneMask group, NodeId node) {
    active |= group | stacks_.lanes_in(node, previous_ & live_);
  });
  ledger_.add_active(active, uncharged_ns_);
  uint64_t time_left_ns = uncharged_ns_;
  uint32_t lanes_left = count_lanes(active);
  for_each_group(active, [&](LaneMask group, NodeId node) {
    const uint64_t share_ns = time_left_ns * count_lanes(group) / std::max(lanes_left, 1U);
    charge(node, group, share_ns);
    time_left_ns -= share_ns;
    lanes_left -= count_lanes(group);
  });
}

void WarpReplay::charge(NodeId node, LaneMask active, uint64_t warp_ns) {
  tree_[node].warp_ns += warp_ns;
  tree_[node].active_ns += uncharged_ns_ * count_lanes(active);
  if (target_.observer != nullptr) {
    target_.observer->on_lanes_ran(place_, active, node, clock_ns_, uncharged_ns_);
  }
}

// Puts the lanes in an inlined function of the real one that they are in, or in none.
[[gnu::noinline]] void WarpReplay::change_frames(LaneMask lanes, CallSiteId frame) {
  leave_frames_outside(frame, lanes);
  enter_frames_down_to(frame, lanes, lanes);
  last_call_record_ = 0;
}

void WarpReplay::leave_frames_outside(CallSiteId frame, LaneMask lanes) {
  while (lanes != 0) {
    for_each_group(lanes, [&](LaneMask group, NodeId node) {
      CallSiteId holder = frame;
      while (holder != kNoCallSite && holder != frame_of(node)) {
        holder = target_.code.call_site(holder).within;
      }
      if (holder == frame_of(node)) {
        lanes &= ~group;
      } else {
        leave(group, node);
      }
    });
  }
}

// For lanes that are in `frame` or in one that holds it. `group` is a part of the record's `lanes`.
void WarpReplay::enter_frames_down_to(CallSiteId frame, LaneMask group, LaneMask lanes) {
  if (frame == kNoCallSite) return;
  for_each_group(group, [&](LaneMask there, NodeId node) {
    if (frame_of(node) == frame) group &= ~there;
  });
  if (group == 0) return;
  const CallSite& site = target_.code.call_site(frame);
  enter_frames_down_to(site.within, group, lanes);
  last_call_record_ = 0;  // each level is another function
  for_each_group(group, [&](LaneMask there, NodeId node) {
    tree_[enter(there, lanes, node, frame, site.inlined)].inlined = true;
  });
}

FunctionId WarpReplay::real_function_of(NodeId node) const {
  CallSiteId frame = frame_of(node);
  if (frame == kNoCallSite) return tree_[node].function;
  while (target_.code.call_site(frame).within != kNoCallSite) {
    frame = target_.code.call_site(frame).within;
  }
  return target_.code.call_site(frame).caller;
}

// `group` is the part of the record's `lanes` that is in `caller`.
NodeId WarpReplay::add_calls(LaneMask group, LaneMask lanes, NodeId caller, CallSiteId site,
                             FunctionId callee, uint32_t calls) {
  const NodeId id = tree_.callee_of(caller, site, callee);
  Node& node = tree_[id];
  node.calls += uint64_t{calls} * count_lanes(group);
  node.warp_calls += calls;
  if (std::exchange(last_call_record_, records_) == records_) node.shared_warp_calls += calls;
  ledger_.add_call(group, live_ & ~lanes, id, node.recursive, clock_ns_);
  if (target_.observer != nullptr) ledger_.count_calls(group, calls);
  return id;
}

NodeId WarpReplay::enter(LaneMask group, LaneMask lanes, NodeId caller, CallSiteId site,
                         FunctionId callee) {
  const NodeId id = add_calls(group, lanes, caller, site, callee, 1);
  const LaneMask need_frames = tree_[id].parent == caller ? group & stacks_.with_frames() : group;
  if (need_frames != 0) stacks_.push_frame(need_frames, caller);
  move(group, caller, id);
  return id;
}

// The callee is folded, so the lanes stay where they are.
[[gnu::noinline]] void WarpReplay::count_calls(LaneMask group, LaneMask lanes, NodeId caller,
                                               CallSiteId site, FunctionId callee, uint32_t calls) {
  const NodeId id = add_calls(group, lanes, caller, site, callee, calls);
  // The ledger tells a loop by a call that is made again.
  if (calls > 1) ledger_.add_call(group, live_ & ~lanes, id, false, clock_ns_);
}

void WarpReplay::return_from(const Probe& probe, LaneMask group, NodeId node) {
  const FunctionId current = tree_[node].function;
  const bool matches = probe.kind == SiteKind::kReturn ? current == probe.function
                                                       : target_.code.function(current).external;
  if (matches && tree_[node].parent != kNoNode) [[likely]] {
    leave(group, node);
    return;
  }
  target_.losses.unmatched_returns += count_lanes(group);
  if (probe.kind != SiteKind::kReturn) return;
  for_each_lane(group, [&](uint32_t lane) { unwind_to_caller_of(probe.function, lane); });
}

// If the function is further up the stack, returns were missed; if not, its call was.
[[gnu::noinline]] void WarpReplay::unwind_to_caller_of(FunctionId function, uint32_t lane) {
  const NodeId frame = tree_.enclosing(stacks_.node(lane), function);
  if (frame == kNoNode || tree_[frame].parent == kNoNode) return;
  for (bool done = false; !done && tree_[stacks_.node(lane)].parent != kNoNode;) {
    done = tree_[stacks_.node(lane)].function == function;
    leave(LaneMask{1} << lane, stacks_.node(lane));
  }
}

void WarpReplay::leave(LaneMask group, NodeId node) {
  const LaneMask framed = group & stacks_.with_frames();
  for_each_lane(framed,
                [&](uint32_t lane) { move(LaneMask{1} << lane, node, stacks_.pop_frame(lane)); });
  if (group != framed) move(group & ~framed, node, tree_[node].parent);
}

// A stay is its end minus its start. Subtracting at entry and adding at exit, modulo 2^64, sums the
// stays without keeping a time for each lane.
void WarpReplay::move(LaneMask group, NodeId from, NodeId to) {
  const uint64_t clocks_ns = clock_ns_ * count_lanes(group);
  tree_[from].thread_ns += clocks_ns;
  tree_[to].thread_ns -= clocks_ns;
  stacks_.move(group, to);
  if (target_.observer != nullptr && from != to) {
    target_.observer->on_context_change(place_, group, timeline_ns(clock_ns_), tree_, to);
  }
}

[[gnu::noinline]] void WarpReplay::end_lanes(LaneMask lanes, bool exited) {
  for_each_group(lanes, [&](LaneMask group, NodeId node) {
    tree_[node].thread_ns += clock_ns_ * count_lanes(group);
  });
  live_ &= ~lanes;
  if (target_.observer == nullptr || lanes == 0) return;
  const uint64_t end_ns = timeline_ns(clock_ns_);
  target_.observer->on_context_change(place_, lanes, end_ns, tree_, kNoNode);
  for_each_lane(lanes, [&](uint32_t lane) {
    target_.observer->on_thread_end(place_, lane,
                                    {timeline_ns(0), end_ns, ledger_.active_ns(lane),
                                     ledger_.path_wait_ns(lane), ledger_.calls(lane), exited});
  });
  if (ended()) {
    target_.observer->on_warp_end(
        place_, {launched_, timeline_ns(0), clock_ns_, raw_last_ns_ - raw_start_ns_});
  }
}

uint64_t WarpReplay::timeline_ns(uint64_t clock_ns) const {
  return std::max(raw_start_ns_, target_.origin_ns) - target_.origin_ns + clock_ns;
}

}  // namespace warpglass::profile
