#include "analysis/timeline/interval_tables.h"
#include "analysis/timeline/summary.h"

namespace warpglass::analysis {
namespace timeline {
namespace {

// An item of one of the summary's lists, which `row->` reaches.
template <typename Item>
struct Summed {
  const Item& item;
  const TimelineSummary& summary;
  const Process* process = nullptr;

  const Item* operator->() const { return &item; }
  [[nodiscard]] const std::string& text(NameId name) const { return summary.model.names[name]; }
};

template <typename Item>
auto for_each_total(const Report& report, std::vector<Item> Totals::*list) {
  return [&report, list](RowAdder<Summed<Item>> add) {
    const auto& summary = report.part<TimelineSummary>();
    for (const Item& item : summary.totals.*list) {
      Summed<Item> row{item, summary};
      if constexpr (requires { item.process; }) row.process = item.process;
      add(row);
    }
  };
}

constexpr auto kTimedKernel = COLUMN(kernel, row.text(row->name), "The kernel has this full name.");
constexpr auto kCallName = COLUMN(name, row.text(row->name), "The function has this name.");
constexpr auto kCount = COLUMN(count, row->times.count, "There were this many.");
constexpr auto kCallCount = COLUMN(calls, row->times.count, "It was called this many times.");
constexpr auto kLaunchCount =
    COLUMN(launches, row->times.count, "It was launched this many times.");
constexpr auto kTotalTime = COLUMN(total_ns, row->times.total_ns, "They took this long in all.");
constexpr auto kMeanTime = COLUMN(mean_ns, row->times.mean_ns(), "One took this long on average.");
constexpr auto kLeastTime = COLUMN(min_ns, row->times.min_ns, "The shortest took this long.");
constexpr auto kMostTime = COLUMN(max_ns, row->times.max_ns, "The longest took this long.");
constexpr auto kMovedBytes = COLUMN(bytes, row->bytes, "They moved this much in all.");
constexpr auto kLoadLaunches =
    COLUMN(launches, row->load.launches, "This many pieces of GPU work were launched inside them.");
constexpr auto kLoadTime = COLUMN(gpu_ns, row->load.gpu_ns, "That work took this long on the GPU.");
constexpr auto kProcessRank =
    COLUMN(rank, row.process->rank, "The process has this rank in its job.");
constexpr auto kProcessHost = COLUMN(host, row.process->host, "The process ran on this host.");

Table kernel_times_table(const Report& report) {
  return declare_table<Summed<KernelTotal>>(
      {"kernel_times",
       "It has a row for each kernel on the timeline, and the one with the most time comes first. "
       "Outside a job, each process counts as a rank.",
       {"kernel"}},
      {kTimedKernel,
       COLUMN(label, row.summary.labels.label(row.text(row->name)),
              "This short name tells it from the other kernels."),
       kLaunchCount, kTotalTime,
       COLUMN(share, ratio(row->times.total_ns, row.summary.totals.all_kernels.total_ns),
              "That is this share of all kernels' time."),
       kMeanTime, kLeastTime, kMostTime,
       COLUMN(ranks, row->over_ranks.count, "This many ranks ran it."),
       COLUMN(rank_min_ns, row->over_ranks.min_ns, "The quickest of them spent this long in it."),
       COLUMN(rank_mean_ns, row->over_ranks.mean_ns(), "The average rank spent this long in it."),
       COLUMN(rank_max_ns, row->over_ranks.max_ns, "The slowest rank spent this long in it."),
       COLUMN(slowest_rank, row->slowest->rank, "That was this rank."),
       COLUMN_IF(slowest_process, row->slowest->file != kNone, row->slowest->file,
                 "That was this process.")},
      for_each_total(report, &Totals::kernels));
}

std::vector<Table> named_tables(const Report& report) {
  using Row = Summed<NamedTotal>;
  return {
      declare_table<Row>(
          {"copies", "It has a row for each kind of copy or memset.", {"name", "memory"}},
          {COLUMN(name, row.text(row->name), "This names the operation and its direction."),
           COLUMN_IF(memory, row->variant != 0, row.text(row->variant),
                     "It involves these kinds of memory."),
           kCount, kTotalTime, kMeanTime, kLeastTime, kMostTime, kMovedBytes},
          for_each_total(report, &Totals::copies)),
      declare_table<Row>(
          {"api_calls",
           "It has a row for each function of the CUDA runtime or driver that was called. Its "
           "times are the host's."},
          {kCallName, kCallCount, kTotalTime, kMeanTime, kLeastTime, kMostTime,
           COLUMN(failures, row->failures,
                  "This many returned anything but success. \"Not ready\" counts too.")},
          for_each_total(report, &Totals::calls)),
      declare_table<Row>(
          {"library_calls",
           "It has a row for each function of a library, such as cuBLAS or MPI, "
           "whose calls were recorded.",
           {"name", "library"}},
          {kCallName,
           COLUMN_IF(library, row->variant != 0, row.text(row->variant),
                     "It belongs to this library."),
           kCallCount, kTotalTime, kMeanTime, kLoadLaunches, kLoadTime,
           COLUMN_IF(bytes, row->bytes != 0, row->bytes, "Their messages have this size in all.")},
          for_each_total(report, &Totals::library_calls)),
      declare_table<Row>(
          {"nvtx_ranges",
           "It has a row for each name of an NVTX range or mark.",
           {"name", "domain", "kind"}},
          {COLUMN(name, row.text(row->name), "The program gave the ranges this name."),
           COLUMN_IF(domain, row->variant != 0, row.text(row->variant),
                     "They are in this NVTX domain."),
           COLUMN(kind, kind_name(row->kind),
                  "Each is a `range`, a `start_end_range` or a `mark`."),
           kCount, kTotalTime, kMeanTime, kLeastTime, kMostTime, kLoadLaunches, kLoadTime,
           COLUMN(other_threads_gpu_ns, row->load.other_threads_gpu_ns,
                  "Other threads, which push no ranges, launched this much GPU time meanwhile.")},
          for_each_total(report, &Totals::ranges)),
      declare_table<Row>(
          {"unified_memory",
           "It has a row for each kind and cause of a page fault or migration in managed memory.",
           {"name", "cause"}},
          {COLUMN(name, row.text(row->name), "This names the kind of fault or migration."),
           COLUMN_IF(cause, row->variant != 0, row.text(row->variant),
                     "The driver gave this cause."),
           kCount, kTotalTime, kMovedBytes,
           COLUMN(faults, row->faults,
                  "They stand for this many faults. On a GPU, these are the groups in which the "
                  "driver serves them.")},
          for_each_total(report, &Totals::paging)),
      declare_table<Row>(
          {"overheads",
           "It has a row for each kind of delay that the driver or the recording caused."},
          {COLUMN(name, row.text(row->name), "This names the delay."), kCount, kTotalTime},
          for_each_total(report, &Totals::overheads))};
}

Table graphs_table(const Report& report) {
  return declare_table<Summed<GraphTotal>>(
      {"graphs", "It has a row for each CUDA graph that was launched.", {"process", "graph"}},
      {kProcessColumn, COLUMN(graph, row->graph, "The graph has this number in its process."),
       COLUMN(launches, row->launches, "It was launched this many times."),
       COLUMN_IF(nodes, !row->nodes.empty(), row->nodes.size(),
                 "This many of its nodes ran. It is unknown if the graph was timed as a whole."),
       COLUMN(gpu_ns, row->gpu_ns, "Its work took this long in all.")},
      for_each_total(report, &Totals::graphs));
}

struct GpuRow : GpuUse {
  uint64_t id;
  const Gpu& device;
  bool knows_gaps;
};

Table gpus_table(const Report& report) {
  return declare_table<GpuRow>(
      {"gpus",
       "It has a row for each physical GPU, and says how busy it was and why it stood idle. The "
       "shares and the idle times are unknown if the timeline lacks some kernels.",
       {"gpu"}},
      {COLUMN(gpu, row.id, "The other tables know the GPU by this number."),
       COLUMN(host, row.device.host, "It is in this host."),
       COLUMN(ordinal, row.device.ordinal,
              "The first process that has it knows it by this number."),
       COLUMN(device, row.device.name, "It has this name."),
       COLUMN(uuid, row.device.uuid, "It has this UUID."),
       COLUMN(processes, row.processes, "This many processes gave it work."),
       COLUMN_IF(start_ns, row.processes != 0, row.span.start_ns,
                 "Its first work started at this time."),
       COLUMN_IF(end_ns, row.processes != 0, row.span.end_ns, "Its last work ended at this time."),
       COLUMN(busy_ns, row.busy_ns, "It ran a kernel, a copy or a memset for this long."),
       COLUMN(kernel_ns, row.kernel_ns, "It ran a kernel for this long."),
       COLUMN_IF(busy_share, row.knows_gaps, ratio(row.busy_ns, row.span.duration_ns()),
                 "It was busy for this share of the time from its first work to its last."),
       COLUMN_IF(steady_busy_share, row.knows_gaps, ratio(row.busy_ns, row.steady_ns()),
                 "This is the same share without start-up and the recording's own gaps."),
       COLUMN_IF(start_up_idle_ns, row.knows_gaps, row.idle(GapCause::kStartUp),
                 "It stood idle for this long while the program started, warmed up or ended."),
       COLUMN_IF(recording_idle_ns, row.knows_gaps, row.idle(GapCause::kRecording),
                 "It stood idle for this long because recording was paused or held a thread up."),
       COLUMN_IF(host_idle_ns, row.knows_gaps, row.idle(GapCause::kHost),
                 "It waited this long for the host, in gaps of 100 µs or more."),
       COLUMN_IF(
           sync_idle_ns, row.knows_gaps, row.idle(GapCause::kSync),
           "It stood idle for this long in shorter gaps, just after the host had waited for it."),
       COLUMN_IF(launch_idle_ns, row.knows_gaps, row.idle(GapCause::kLaunch),
                 "It stood idle for this long between launches that came too slowly."),
       COLUMN_IF(other_idle_ns, row.knows_gaps, row.idle(GapCause::kOther),
                 "It stood idle for this long in the ordinary pauses between kernels, or while "
                 "launched work waited for something else."),
       COLUMN_IF(mpi_idle_ns, row.knows_gaps, row.idle(GapCause::kMpi),
                 "It waited this long for a host that was in MPI, in gaps of 100 µs or more.")},
      [&report](auto add) {
        const auto& summary = report.part<TimelineSummary>();
        for (uint64_t id = 0; id < summary.uses.gpus.size(); ++id) {
          if (summary.uses.gpus[id].processes == 0 && !report.profile.ranks.text.empty()) continue;
          add({summary.uses.gpus[id], id, summary.model.gpus[id], summary.has_every_kernel});
        }
      });
}

Table processes_table(const Report& report) {
  return declare_table<Summed<ProcessTotal>>(
      {"processes", "It has a row for each process on the timeline."},
      {COLUMN_IF(process, row.process->file != kNone, row.process->file,
                 "The other tables know the process by this number. One that made no CUDA call has "
                 "none."),
       kProcessRank, kProcessHost, COLUMN(pid, row.process->pid, "The system gave it this id."),
       COLUMN(start_ns, row.process->start_ns, "Its recording started at this time."),
       COLUMN(end_ns, row.process->end_ns, "Its recording ended at this time."),
       COLUMN(launches, row->kernels.count, "It launched this many kernels."),
       COLUMN(kernel_ns, row->kernels.total_ns, "They took this long in all."),
       COLUMN(copy_ns, row->copy_ns, "Its copies and memsets took this long."),
       COLUMN(calls, row->calls, "It made this many CUDA calls."),
       COLUMN_IF(peak_device_bytes, !row.process->lacks_allocations, row->peak_device_bytes,
                 "It held at most this much device memory. It is unknown if the profile lacks "
                 "earlier allocations.")},
      for_each_total(report, &Totals::processes));
}

struct GapRow : Gap {
  const profile::timeline::Names& names;
};

Table idle_gaps_table(const Report& report) {
  return declare_table<GapRow>(
      {"idle_gaps",
       "It has a row for each time of 100 µs or more in which a GPU stood idle, up to the 20,000 "
       "longest.",
       {"gpu", "start_ns"},
       Reach::kViewer},
      {COLUMN(gpu, row.gpu, "This row of `gpus` stood idle."),
       COLUMN(start_ns, row.start_ns, "The gap started at this time."),
       COLUMN(duration_ns, row.duration_ns(), "It took this long."),
       COLUMN(cause, cause_name(row.cause),
              "The cause is `start_up`, `recording`, `host`, `mpi`, `sync`, `launch` or `other`, "
              "as in the columns of `gpus`."),
       kProcessColumn,
       COLUMN_IF(thread, row.doing.thread != kNone, row.doing.thread,
                 "This thread launched the work that ends the gap."),
       COLUMN_IF(range, row.doing.range != 0, row.names[row.doing.range],
                 "This NVTX range held half of the gap or more."),
       COLUMN_IF(call, row.doing.call != 0, row.names[row.doing.call],
                 "Calls of this function held half of the gap or more."),
       COLUMN(in_calls_ns, row.doing.in_calls_ns,
              "The thread spent this much of the gap in recorded calls."),
       COLUMN_IF(after_call, row.wait != 0, row.names[row.wait],
                 "The thread had waited for the GPU in this call before."),
       COLUMN(next, row.names[row.next], "This work ends the gap."),
       COLUMN(recording_ns, row.recording_ns, "The recording caused this part of the gap."),
       COLUMN_IF(file, row.doing.line.line != 0, row.names[row.doing.line.file],
                 "Python was in this file for most of the gap."),
       COLUMN_IF(line, row.doing.line.line != 0, row.doing.line.line, "It was on this line.")},
      [&report](auto add) {
        const auto& summary = report.part<TimelineSummary>();
        if (!summary.has_every_kernel) return;
        for (const Gap& gap : summary.uses.long_gaps) add({gap, summary.model.names});
      });
}

Table rank_kernel_times_table(const Report& report) {
  return declare_table<Summed<NamedTotal>>(
      {"rank_kernel_times",
       "It has a row for each kernel and each rank that ran it.",
       {"kernel", "process"},
       Reach::kViewer},
      {kTimedKernel, kProcessRank, kProcessColumn, kProcessHost, kLaunchCount, kTotalTime,
       kLeastTime, kMostTime},
      [&report](auto add) {
        const auto& summary = report.part<TimelineSummary>();
        for (const KernelTotal& kernel : summary.totals.kernels) {
          for (const auto& [process, times] : kernel.ranks) {
            add({{.name = kernel.name, .times = times}, summary, process});
          }
        }
      });
}

struct NodeRow : Summed<NodeTotal> {
  uint32_t graph = 0;
};

Table graph_nodes_table(const Report& report) {
  return declare_table<NodeRow>(
      {"graph_nodes", "It has a row for each node of a CUDA graph that ran.", {}, Reach::kViewer},
      {kProcessColumn, COLUMN(graph, row.graph, "The node is in this graph."),
       COLUMN(node, row->node, "It has this number there."),
       COLUMN(kind, kind_name(row->kind), "It is a `kernel`, a `copy` or a `memset`."),
       COLUMN(name, row.text(row->name), "Its work has this name."), kLaunchCount, kTotalTime,
       kLeastTime, kMostTime},
      [&report](auto add) {
        const auto& summary = report.part<TimelineSummary>();
        for (const GraphTotal& graph : summary.totals.graphs) {
          for (const NodeTotal& node : graph.nodes)
            add({{node, summary, graph.process}, graph.graph});
        }
      });
}

}  // namespace
}  // namespace timeline

std::vector<Table> summary_tables(const Report& report) {
  using namespace timeline;
  std::vector<Table> tables = named_tables(report);
  tables.insert(tables.begin(), kernel_times_table(report));
  tables.insert(tables.end(), {graphs_table(report), gpus_table(report), processes_table(report),
                               idle_gaps_table(report), rank_kernel_times_table(report),
                               graph_nodes_table(report)});
  return tables;
}

}  // namespace warpglass::analysis
