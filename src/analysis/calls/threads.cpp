#include "analysis/calls/threads.h"

#include "profile/calls/replay.h"

namespace warpglass::analysis {
namespace {

using profile::WarpPlace;

std::vector<std::string_view> timeline_columns() {
  return {"process", "context", "launch", "block",    "thread",
          "sm",      "time_ns", "node",   "function", "depth"};
}

void visit_changes(const profile::Code& code, const profile::CallTree& tree, const WarpPlace& warp,
                   profile::LaneMask lanes, uint64_t time_ns, profile::NodeId node,
                   const RowVisitor& visit) {
  const bool alive = node != profile::kNoNode;
  const Cell function = alive ? Cell(code.function(tree[node].function).name) : Cell();
  const Cell depth = alive ? Cell(tree[node].depth) : Cell();
  profile::for_each_lane(lanes, [&](uint32_t lane) {
    visit({warp.process, warp.context, warp.launch, warp.block, thread_in_block(warp, lane),
           warp.sm, time_ns, cell_if(alive, node), function, depth});
  });
}

class TimelineRows : public profile::ThreadObserver {
 public:
  TimelineRows(const profile::Code& code, const RowVisitor& visit) : code_(code), visit_(visit) {}

  void on_context_change(const WarpPlace& warp, profile::LaneMask lanes, uint64_t time_ns,
                         const profile::CallTree& tree, profile::NodeId node) override {
    visit_changes(code_, tree, warp, lanes, time_ns, node, visit_);
  }

 private:
  const profile::Code& code_;
  const RowVisitor& visit_;
};

class ThreadRows : public profile::ThreadObserver {
 public:
  ThreadRows(const profile::Profile& profile, const Ranges& ranges, const RowVisitor& visit)
      : profile_(profile), ranges_(ranges), visit_(visit) {}

  void on_thread_end(const WarpPlace& warp, uint32_t lane,
                     const profile::ThreadTotals& totals) override {
    if (!ranges_.has_launch_of(profile_.code, warp) ||
        !ranges_.threads.has(first_thread_number(profile_, warp) + lane) ||
        !ranges_.time_ns.meets(totals.start_ns, totals.end_ns)) {
      return;
    }
    visit_({warp.process, warp.context, warp.launch, warp.block, thread_in_block(warp, lane),
            warp.sm, totals.start_ns, totals.end_ns, totals.active_ns, totals.calls, totals.exited,
            profile_.code.function(warp.kernel).name});
  }

 private:
  const profile::Profile& profile_;
  const Ranges& ranges_;
  const RowVisitor& visit_;
};

}  // namespace

Table timeline_table(const profile::Profile& profile, profile::Trace& trace) {
  return {"timeline", timeline_columns(), [&profile, &trace](const RowVisitor& visit) {
            TimelineRows rows(profile.code, visit);
            trace = profile::replay(profile, &rows);
          }};
}

Table timeline_table(const profile::CallTree& tree, const TimelineCut& cut) {
  return {"timeline", timeline_columns(), [&tree, &cut](const RowVisitor& visit) {
            cut.replay([&](size_t index, uint64_t time_ns, profile::NodeId node) {
              const CutThread& thread = cut.threads()[index];
              visit_changes(cut.source().code, tree, thread.warp, 1U << thread.lane, time_ns, node,
                            visit);
            });
          }};
}

Table threads_table(const profile::Profile& profile, profile::Trace& trace, const Ranges& ranges) {
  return {"threads",
          {"process", "context", "launch", "block", "thread", "sm", "start_ns", "end_ns",
           "active_ns", "calls", "exited", "kernel"},
          [&profile, &trace, ranges](const RowVisitor& visit) {
            ThreadRows rows(profile, ranges, visit);
            trace = profile::replay(profile, &rows);
          }};
}

}  // namespace warpglass::analysis
