#include "analysis/calls/untraced_time.h"
#include "analysis/counters/waves.h"
#include "analysis/declare_table.h"
#include "analysis/report.h"

namespace warpglass::analysis {
namespace {

constexpr std::array kCureNames{"none", "compaction", "regrouping"};

constexpr auto kFunction =
    COLUMN(function, row->function->name, "The function has this full name.");
constexpr auto kCalls =
    COLUMN(calls, row->calls, "Threads made this many calls. A kernel's calls are its threads.");
constexpr auto kWarpCalls =
    COLUMN(warp_calls, row->warp_calls, "Warps executed the call this many times.");
constexpr auto kInclusive =
    COLUMN(inclusive_ns, row->inclusive_ns,
           "Threads spent this long here and in the callees, summed over threads.");
constexpr auto kExclusive = COLUMN(exclusive_ns, row->exclusive_ns,
                                   "Threads spent this long here, without the callees. A thread "
                                   "that waits is charged where it waits.");
constexpr auto kActive =
    COLUMN(active_ns, row->active_ns,
           "Threads ran for this part of `exclusive_ns`, and waited for the rest.");
constexpr auto kInclusiveWarp =
    COLUMN(inclusive_warp_ns, row->inclusive_warp_ns,
           "Warps ran this code and its callees for this long, summed over warps.");
constexpr auto kExclusiveWarp =
    COLUMN(exclusive_warp_ns, row->exclusive_warp_ns,
           "Warps ran this code itself for this long. This shows what to speed up.");
constexpr auto kProbeTime =
    COLUMN(probe_ns, row->probe_ns,
           "This cost of the probes was taken out of `exclusive_warp_ns`. Where it is the greater, "
           "the times are rough.");
constexpr auto kMeanLanes = COLUMN(mean_active_lanes, row->mean_active_lanes(),
                                   "This many of a warp's 32 lanes were active here, on average.")
                                .in("lanes");
constexpr auto kLanesPerCall = COLUMN(lanes_per_call, row->lanes_per_call(),
                                      "This many lanes made the call together, on average.")
                                   .in("lanes");
constexpr auto kInlined =
    COLUMN(inlined, row->function->inlined, "It is true if the compiler inlined the function.");
constexpr auto kFolded = COLUMN(folded, row->function->folded,
                                "It is true if only the function's calls were counted. Its times "
                                "are then 0, and are part of its callers'.");

// Nothing calls the root, so its place is that of its definition.
const binary::SourceLine& place_of_node(const TreeRow& node) {
  return node.call_site != nullptr ? node.call_site->source : node.function->definition;
}

Table tree_table(const Report& report) {
  return declare_table<OfKernel<TreeRow>>(
      {"tree",
       "It has a row for each calling context, which is a function together with the chain of "
       "calls that led to it. Parents come before their children, and all launches of a kernel are "
       "merged.",
       {"node"}},
      {kKernelColumn,
       COLUMN(node, row->node, "The calling context has this number."),
       COLUMN_IF(parent, row->depth != 0, row->parent, "This is the caller's `node`."),
       COLUMN(depth, row->depth, "It lies this many calls below the kernel."),
       kFunction,
       COLUMN_IF(file, place_of_node(row.item).line != 0, place_of_node(row.item).file,
                 "The call is in this file. For a kernel, its start is."),
       COLUMN_IF(line, place_of_node(row.item).line != 0, place_of_node(row.item).line,
                 "The call is on this line."),
       COLUMN_IF(offset, row->call_site, row->call_site->offset,
                 "The call instruction has this offset in the caller.")
           .in("bytes"),
       kCalls,
       kWarpCalls,
       kInclusive,
       kExclusive,
       kMeanLanes,
       kLanesPerCall,
       kActive,
       kInclusiveWarp,
       kExclusiveWarp,
       kInlined,
       kProbeTime,
       kFolded},
      [&report](auto add) {
        for (const KernelAnalysis& kernel : report.kernels()) {
          for (const TreeRow& node : kernel.tree) add({kernel.name, node});
        }
      });
}

Table functions_table(const Report& report) {
  return declare_table<OfKernel<FunctionRow>>(
      {"functions",
       "It has a row for each function of a kernel, wherever it was called from. In recursion, "
       "inclusive times count only the outermost call.",
       {"kernel", "function", "file", "line", "inlined"}},
      {kKernelColumn, kFunction, kCalls, kWarpCalls, kInclusive, kExclusive, kActive,
       kInclusiveWarp, kExclusiveWarp, kMeanLanes, kLanesPerCall,
       COLUMN_IF(file, row->function->definition.line != 0, row->function->definition.file,
                 "The function starts in this file."),
       COLUMN_IF(line, row->function->definition.line != 0, row->function->definition.line,
                 "The function starts on this line."),
       kInlined, kProbeTime, kFolded},
      [&report](auto add) {
        for (const KernelAnalysis& kernel : report.kernels()) {
          for (const FunctionRow& function : kernel.functions) add({kernel.name, function});
        }
      });
}

struct LanesRow : OfKernel<KernelAnalysis> {
  std::optional<uint64_t> untraced_ns;
};

Table lanes_table(const Report& report) {
  return declare_table<LanesRow>(
      {"lanes",
       "It has a row for each traced kernel, and splits the time of the GPU's lanes into five "
       "shares that add up to 1.",
       {"kernel"}},
      {kKernelColumn, COLUMN(launches, row->totals->launches, "This many launches were traced."),
       COLUMN(duration_ns, row->totals->duration_ns,
              "They took this long in all, with the probes."),
       COLUMN(warp_ns, row->totals->lane_time.warp_ns,
              "Their warps ran for this long, summed over warps."),
       COLUMN(mean_active_lanes, row->lanes.mean_active_lanes,
              "This many of a warp's 32 lanes were active, on average.")
           .in("lanes"),
       COLUMN_IF(active_share, row->lanes.shares, row->lanes.shares->active,
                 "Lanes ran for this share."),
       COLUMN_IF(finished_early_share, row->lanes.shares, row->lanes.shares->finished_early,
                 "Lanes were done before their warp for this share."),
       COLUMN_IF(path_wait_share, row->lanes.shares, row->lanes.shares->path_wait,
                 "Lanes waited for this share, while others took another path."),
       COLUMN_IF(never_launched_share, row->lanes.shares, row->lanes.shares->never_launched,
                 "Lanes of partial warps had no thread for this share."),
       COLUMN(sm_idle_share, row->lanes.sm_idle,
              "SMs had nothing left to run for this share. It is known only if all blocks of a "
              "launch were traced."),
       COLUMN(makes_calls, row->makes_calls(),
              "It is false if the trace shows no call, so that divergence cannot be seen."),
       COLUMN(untraced_ns, row.untraced_ns,
              "The same launches took this long without probes, if the profile has that too.")},
      [&report](auto add) {
        for (const KernelAnalysis& kernel : report.kernels())
          add({{kernel.name, kernel}, untraced_ns(report, kernel)});
      });
}

struct WaveRow : profile::Wave {
  std::string_view kernel;
  const profile::TracedLaunch& launch;
};

Table waves_table(const Report& report) {
  return declare_table<WaveRow>(
      {"waves",
       "It has a row for each wave of blocks, in each kernel's 100 longest launches that were "
       "traced whole. Blocks of wave 2 and later had to wait for room on an SM. Times count from "
       "the launch's start.",
       {"process", "context", "launch", "wave"}},
      {kKernelColumn, COLUMN(process, row.launch.process, "The launch ran in this process."),
       COLUMN(context, row.launch.context, "It ran in this CUDA context."),
       COLUMN(launch, row.launch.number, "It has this number in its context."),
       COLUMN(wave, row.number, "The wave has this number, counted from 1."),
       COLUMN(last_wave, row.last_number,
              "The row covers the waves up to this one. Of over 64 waves, the middle ones share a "
              "row."),
       COLUMN(blocks, row.blocks, "The wave has this many blocks."),
       COLUMN(first_start_ns, row.first_start_ns, "Its first block started at this time."),
       COLUMN(last_start_ns, row.last_start_ns, "Its last block started at this time."),
       COLUMN(last_end_ns, row.last_end_ns, "All its blocks had ended by this time.")},
      [&report](auto add) {
        for (const KernelAnalysis& kernel : report.kernels()) {
          std::multimap<uint64_t, const profile::ScheduledLaunch*> by_start;
          for (const auto& one : kernel.totals->longest)
            by_start.emplace(one.launch.start_ns, &one);
          for (const auto& [start_ns, one] : by_start) {
            for (const auto& wave : waves_from_start(*one)) add({wave, kernel.name, one->launch});
          }
        }
      });
}

Table balance_table(const Report& report) {
  return declare_table<OfKernel<BalanceAdvice>>(
      {"balance",
       "It has a row for each traced kernel, with a model's estimate of what the balancing library "
       "would gain.",
       {"kernel"}},
      {kKernelColumn,
       COLUMN(compaction_speedup, row->compaction,
              "The kernel may run this many times as fast if finished lanes take new tasks.")
           .in("factor"),
       COLUMN(regrouping_speedup, row->regrouping,
              "It may run this many times as fast if tasks are also grouped by their path.")
           .in("factor"),
       COLUMN_IF(long_case, !row->long_case.empty(), row->long_case,
                 "Few lanes call this function at a time, while the others wait."),
       COLUMN(recommended, kCureNames[static_cast<size_t>(row->cure)],
              "The model recommends `compaction`, `regrouping` or `none`."),
       COLUMN(uses_library, row->uses_library,
              "It is true if the kernel uses the library already.")},
      [&report](auto add) {
        for (const KernelAnalysis& kernel : report.kernels()) add({kernel.name, kernel.balance});
      });
}

}  // namespace

std::vector<Table> call_tables(const Report& report) {
  return {tree_table(report), functions_table(report), lanes_table(report), waves_table(report),
          balance_table(report)};
}

}  // namespace warpglass::analysis
