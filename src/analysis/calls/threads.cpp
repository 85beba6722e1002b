#include "analysis/calls/threads.h"

#include "analysis/declare_table.h"

namespace warpglass::analysis {
namespace {

using profile::WarpPlace;

struct ContextChange {
  const WarpPlace& warp;
  uint32_t lane;
  uint64_t time_ns;
  profile::NodeId node;
  const profile::CallTree& tree;
  const profile::Code& code;

  [[nodiscard]] bool is_alive() const { return node != profile::kNoNode; }
};

struct ThreadLife {
  const WarpPlace& warp;
  uint32_t lane;
  const profile::ThreadTotals& totals;
  std::string_view kernel;
};

class TimelineRows : public profile::ThreadObserver {
 public:
  TimelineRows(const profile::Code& code, RowAdder<ContextChange> add) : code_(code), add_(add) {}

  void on_context_change(const WarpPlace& warp, profile::LaneMask lanes, uint64_t time_ns,
                         const profile::CallTree& tree, profile::NodeId node) override {
    profile::for_each_lane(lanes, [&](uint32_t lane) {
      add_({warp, lane, time_ns, node, tree, code_});
    });
  }

 private:
  const profile::Code& code_;
  RowAdder<ContextChange> add_;
};

class ThreadRows : public profile::ThreadObserver {
 public:
  ThreadRows(const profile::Profile& profile, const Ranges& ranges, RowAdder<ThreadLife> add)
      : profile_(profile), ranges_(ranges), add_(add) {}

  void on_thread_end(const WarpPlace& warp, uint32_t lane,
                     const profile::ThreadTotals& totals) override {
    if (!ranges_.has_launch_of(profile_.code, warp) ||
        !ranges_.threads.has(first_thread_number(profile_, warp) + lane) ||
        !ranges_.time_ns.meets(totals.start_ns, totals.end_ns)) {
      return;
    }
    add_({warp, lane, totals, profile_.code.function(warp.kernel).name});
  }

 private:
  const profile::Profile& profile_;
  const Ranges& ranges_;
  RowAdder<ThreadLife> add_;
};

constexpr auto kWarpProcess =
    COLUMN(process, row.warp.process, "The thread's launch ran in this process.");
constexpr auto kWarpContext = COLUMN(context, row.warp.context, "It ran in this CUDA context.");
constexpr auto kWarpLaunch = COLUMN(launch, row.warp.launch, "It has this number in its context.");
constexpr auto kWarpBlock =
    COLUMN(block, row.warp.block, "The thread's block has this linear index.");
constexpr auto kWarpThread = COLUMN(thread, thread_in_block(row.warp, row.lane),
                                    "The thread has this linear index in its block.");
constexpr auto kWarpSm = COLUMN(sm, row.warp.sm, "It ran on this SM.");

}  // namespace

Table timeline_table(const Report& report, const TimelineCut* cut) {
  return declare_table<ContextChange>(
      {"timeline",
       "It has a row each time that a traced thread changes its calling context, so a call gives "
       "two. Each thread's rows are in order.",
       {},
       Reach::kExports},
      {kWarpProcess, kWarpContext, kWarpLaunch, kWarpBlock, kWarpThread, kWarpSm,
       COLUMN(time_ns, row.time_ns,
              "The change came at this time, on the warp's clock without the probes' cost."),
       COLUMN_IF(node, row.is_alive(), row.node,
                 "The thread is now in this node of `tree`. Its last row has none."),
       COLUMN_IF(function, row.is_alive(), row.code.function(row.tree[row.node].function).name,
                 "This is the function of that node."),
       COLUMN_IF(depth, row.is_alive(), row.tree[row.node].depth,
                 "This is the depth of that node.")},
      [&report, cut](auto add) {
        TimelineRows rows(report.profile.code, add);
        if (cut == nullptr) return report.replay(rows);
        const profile::CallTree& tree = report.trace().tree;
        cut->replay([&](size_t index, uint64_t time_ns, profile::NodeId node) {
          const CutThread& thread = cut->threads()[index];
          add({thread.warp, thread.lane, time_ns, node, tree, report.profile.code});
        });
      });
}

Table threads_table(const Report& report, const Ranges& ranges) {
  return declare_table<ThreadLife>(
      {"threads",
       "It has a row for each traced thread, with the totals of its whole life.",
       {"process", "context", "launch", "block", "thread"},
       Reach::kExports},
      {kWarpProcess, kWarpContext, kWarpLaunch, kWarpBlock, kWarpThread, kWarpSm,
       COLUMN(start_ns, row.totals.start_ns, "It started at this time."),
       COLUMN(end_ns, row.totals.end_ns,
              "It ended at this time, on the warp's clock without the probes' cost."),
       COLUMN(active_ns, row.totals.active_ns, "It ran for this long, and waited for the rest."),
       COLUMN(calls, row.totals.calls, "It made this many calls."),
       COLUMN(exited, row.totals.exited, "It is false if the trace ends before the thread's exit."),
       kKernelColumn},
      [&report, ranges](auto add) {
        ThreadRows rows(report.profile, ranges, add);
        report.replay(rows);
      });
}

std::vector<Table> thread_tables(const Report& report) {
  return {threads_table(report), timeline_table(report)};
}

}  // namespace warpglass::analysis
