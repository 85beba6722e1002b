#pragma once

#include <array>
#include <span>

#include "format/events.h"
#include "profile/calls/lane_ledger.h"
#include "profile/calls/lane_stacks.h"
#include "profile/calls/probe_debts.h"
#include "profile/calls/thread_observer.h"

namespace warpglass::profile {

// What a replay met that it could not use, or that held the program up.
struct ReplayLosses {
  uint64_t buffer_waits = 0;
  uint64_t buffer_wait_ns = 0;
  uint64_t unmatched_returns = 0;  // by threads
  uint64_t stray_records = 0;      // of an unknown site or warp, or of lanes that had ended

  void operator+=(const ReplayLosses& other) {
    buffer_waits += other.buffer_waits;
    buffer_wait_ns += other.buffer_wait_ns;
    unmatched_returns += other.unmatched_returns;
    stray_records += other.stray_records;
  }
};

// What the warps that one thread replays add to.
struct ReplaySums {
  CallTree tree;
  ReplayLosses losses;
  ProbeDebts debts;
};

// What a warp's probes add to the time until its next record.
struct ProbeCosts {
  uint32_t writing_ns = 0;
  uint32_t holding_ns = 0;
  uint32_t batch_size = 1;
  // Phases compare the times of different warps, so nothing may be taken out of those.
  bool stay_in_times = false;
  uint32_t new_lanes_ns = 0;  // on top, for a record whose lanes are not the last one's
};

// What all warps of one process's replay share.
struct ReplayTarget {
  const Code& code;
  const ProcessProbes& probes;
  uint64_t origin_ns;
  CallTree& tree;
  ReplayLosses& losses;
  ProbeDebts& debts;
  ThreadObserver* observer;
};

// Follows the lanes of one warp through its records, adding to the tree as it goes. This is the
// replay's inner loop: it takes about 1.5 KB, and a record costs most where the lanes change.
class WarpReplay {
 public:
  // `entry` is the warp's kKernelEntry.
  WarpReplay(const ReplayTarget& target, const WarpPlace& place, const format::Event& entry,
             ProbeCosts costs);

  void replay(std::span<const format::Event> events);
  // Ends the lanes that have not exited, at the last record.
  void abandon() { end_lanes(live_, false); }

  [[nodiscard]] bool ended() const { return live_ == 0; }
  [[nodiscard]] const WarpPlace& place() const { return place_; }
  [[nodiscard]] uint32_t threads() const { return count_lanes(launched_); }
  [[nodiscard]] uint64_t records() const { return records_; }
  // These two are on the GPU's own clock.
  [[nodiscard]] uint64_t raw_start_ns() const { return raw_start_ns_; }
  [[nodiscard]] uint64_t raw_last_ns() const { return raw_last_ns_; }
  [[nodiscard]] LaneTime lane_time() const { return ledger_.totals(launched_, clock_ns_); }
  [[nodiscard]] uint64_t longest_lane_ns() const { return ledger_.most_active_ns(); }

 private:
  void advance_clock(const format::Event& event);
  void apply(const Probe& probe, LaneMask lanes);
  void tell_of_phase(const Probe& probe) const;
  void apply_counted(const Probe& probe, LaneMask lanes);
  void apply_to_group(const Probe& probe, LaneMask group, LaneMask lanes, NodeId node);
  LaneMask resolve_indirect_calls(const Probe& probe, LaneMask lanes);
  void charge_scattered(LaneMask lanes);
  void charge(NodeId node, LaneMask active, uint64_t warp_ns);

  void change_frames(LaneMask lanes, CallSiteId frame);
  void leave_frames_outside(CallSiteId frame, LaneMask lanes);
  void enter_frames_down_to(CallSiteId frame, LaneMask group, LaneMask lanes);
  [[nodiscard]] CallSiteId frame_of(NodeId node) const {
    return tree_[node].inlined ? tree_[node].call_site : kNoCallSite;
  }
  [[nodiscard]] FunctionId real_function_of(NodeId node) const;

  NodeId enter(LaneMask group, LaneMask lanes, NodeId caller, CallSiteId site, FunctionId callee);
  void count_calls(LaneMask group, LaneMask lanes, NodeId caller, CallSiteId site,
                   FunctionId callee, uint32_t calls);
  NodeId add_calls(LaneMask group, LaneMask lanes, NodeId caller, CallSiteId site,
                   FunctionId callee, uint32_t calls);
  void return_from(const Probe& probe, LaneMask group, NodeId node);
  void unwind_to_caller_of(FunctionId function, uint32_t lane);
  void leave(LaneMask group, NodeId node);
  void move(LaneMask group, NodeId from, NodeId to);
  void end_lanes(LaneMask lanes, bool exited);
  [[nodiscard]] uint64_t timeline_ns(uint64_t clock_ns) const;

  // Calls visit(group, node) for each part of `lanes` that is in one node.
  template <typename Visit>
  void for_each_group(LaneMask lanes, Visit visit) const {
    while (lanes != 0) {
      const NodeId node = stacks_.node(first_lane(lanes));
      const LaneMask group = stacks_.lanes_in(node, lanes);
      lanes &= ~group;
      visit(group, node);
    }
  }

  const ReplayTarget& target_;
  CallTree& tree_;
  WarpPlace place_;
  ModuleProbes module_;  // of the last record
  ProbeCosts costs_;
  uint32_t held_ = 0;  // the records that the warp had yet to write after the last one
  LaneMask recorded_lanes_ = 0;
  uint32_t extra_cost_ns_ = 0;  // of the last record

  uint64_t raw_start_ns_;
  uint64_t raw_last_ns_;
  uint64_t clock_ns_ = 0;      // corrected time since the warp's start, up to the last used record
  uint64_t uncharged_ns_ = 0;  // corrected time since then
  uint64_t probe_ns_ = 0;      // what was taken out of that
  uint64_t after_counted_ns_ = 0;  // the part of uncharged_ns_ that apply_counted() left
  bool getting_room_ = false;
  bool found_buffer_full_ = false;
  uint64_t records_ = 1;
  uint32_t repeats_ = 0;  // of the last record's call
  uint64_t last_call_record_ = 0;

  LaneMask launched_;
  LaneMask live_;
  LaneMask previous_;      // the lanes of the last record
  LaneMask indirect_ = 0;  // in an indirect call whose callee is not known yet
  LaneStacks stacks_;
  LaneLedger ledger_;
  std::array<CallSiteId, kWarpSize> indirect_sites_{};
};

}  // namespace warpglass::profile
