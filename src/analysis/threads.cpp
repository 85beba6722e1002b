#include "analysis/threads.h"

#include "profile/replay.h"

namespace warpglass::analysis {
namespace {

using profile::WarpPlace;

uint64_t thread_in_block(const WarpPlace& warp, uint32_t lane) {
  return uint64_t{warp.warp} * profile::kWarpSize + lane;
}

class TimelineRows : public profile::ThreadObserver {
 public:
  TimelineRows(const profile::Code& code, const RowVisitor& visit) : code_(code), visit_(visit) {}

  void on_context_change(const WarpPlace& warp, profile::LaneMask lanes, uint64_t time_ns,
                         const profile::CallTree& tree, profile::NodeId node) override {
    const bool alive = node != profile::kNoNode;
    const Cell function = alive ? Cell(code_.function(tree[node].function).name) : Cell();
    const Cell depth = alive ? Cell(tree[node].depth) : Cell();
    profile::for_each_lane(lanes, [&](uint32_t lane) {
      visit_({warp.process, warp.context, warp.launch, warp.block, thread_in_block(warp, lane),
              warp.sm, time_ns, cell_if(alive, node), function, depth});
    });
  }

 private:
  const profile::Code& code_;
  const RowVisitor& visit_;
};

class ThreadRows : public profile::ThreadObserver {
 public:
  ThreadRows(const profile::Code& code, const RowVisitor& visit) : code_(code), visit_(visit) {}

  void on_thread_end(const WarpPlace& warp, uint32_t lane,
                     const profile::ThreadTotals& totals) override {
    visit_({warp.process, warp.context, warp.launch, warp.block, thread_in_block(warp, lane),
            warp.sm, totals.start_ns, totals.end_ns, totals.active_ns, totals.calls, totals.exited,
            code_.function(warp.kernel).name});
  }

 private:
  const profile::Code& code_;
  const RowVisitor& visit_;
};

}  // namespace

Table timeline_table(const profile::Profile& profile, profile::Trace& trace) {
  return {"timeline",
          {"process", "context", "launch", "block", "thread", "sm", "time_ns", "node", "function",
           "depth"},
          [&profile, &trace](const RowVisitor& visit) {
            TimelineRows rows(profile.code, visit);
            trace = profile::replay(profile, &rows);
          }};
}

Table threads_table(const profile::Profile& profile, profile::Trace& trace) {
  return {"threads",
          {"process", "context", "launch", "block", "thread", "sm", "start_ns", "end_ns",
           "active_ns", "calls", "exited", "kernel"},
          [&profile, &trace](const RowVisitor& visit) {
            ThreadRows rows(profile.code, visit);
            trace = profile::replay(profile, &rows);
          }};
}

}  // namespace warpglass::analysis
