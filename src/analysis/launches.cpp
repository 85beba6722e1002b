#include "analysis/launches.h"

#include <algorithm>

#include "analysis/declare_table.h"
#include "analysis/report.h"
#include "analysis/timeline/merged_work.h"
#include "analysis/wording.h"
#include "profile/timeline/whole_timeline.h"

namespace warpglass::analysis {
namespace {

struct LaunchRow {
  using Size = std::array<uint32_t, 3>;

  std::string_view source, kernel;
  uint32_t process = 0, context = 0;
  uint64_t number = 0;
  std::optional<uint64_t> start_ns, duration_ns, threads, records, id;
  bool complete = true;
  const Size* grid = nullptr;
  const Size* block = nullptr;
  std::optional<std::string_view> device, host;
  std::optional<uint32_t> pid, rank;
  // Only a timeline has these.
  const timeline::Process* owner = nullptr;
  const timeline::Track* stream = nullptr;
  const timeline::Interval* work = nullptr;
  const timeline::Detail* detail = nullptr;

  void set_process(const format::Process& description) {
    host = description.host;
    pid = description.pid;
    if (description.ranks != 0) rank = description.rank;
  }
};

LaunchRow traced_row(const profile::Profile& profile, const profile::TracedLaunch& launch) {
  const profile::RecordedProcess& process = profile.processes[launch.process];
  LaunchRow row{"calls", profile.code.function(launch.kernel).name, launch.process, launch.context,
                launch.number};
  row.threads = launch.threads;
  row.records = launch.records;
  row.complete = launch.complete;
  row.set_process(process.description);
  if (launch.records != 0) {
    row.start_ns = start_in_profile(profile, launch.extent());
    row.duration_ns = launch.duration_ns();
  }
  if (launch.shape != nullptr) {
    row.grid = &launch.shape->grid;
    row.block = &launch.shape->block;
  }
  const auto context = process.contexts.find(launch.context);
  if (context != process.contexts.end()) row.device = context->second.device_name;
  return row;
}

void add_measured_rows(const Report& report, RowAdder<LaunchRow> add) {
  const profile::Profile& profile = report.profile;
  size_t index = 0;
  for (const profile::MeasuredLaunch& launch : profile.measurements.launches) {
    LaunchRow row{profile.from_ncu ? "ncu" : "counters", launch.kernel, launch.process,
                  launch.context, launch.number};
    row.id = report.configurations().ids[index++];
    if (launch.from_ncu && launch.launches > 1) continue;  // a summary's average is no launch
    if (!profile.from_ncu) {
      const format::Process& process = profile.processes[launch.process].description;
      // Live counters are of launches that the timeline lists already.
      if (process.task == format::Task::kTimeline) continue;
      row.set_process(process);
    }
    row.duration_ns = whole(launch.metrics.find(kDurationMetric));
    row.threads = whole(launch.metrics.find("launch__thread_count"));
    if (launch.grid[0] != 0) {
      row.grid = &launch.grid;
      row.block = &launch.block;
    }
    if (!launch.device_name.empty()) row.device = launch.device_name;
    add(row);
  }
}

void add_timed_rows(const profile::Profile& profile, const timeline::Timeline& model,
                    const timeline::Process& process,
                    std::map<uint32_t, uint64_t>& launches_by_context, RowAdder<LaunchRow> add) {
  const auto add_work = [&](const timeline::OwnedTrack& stream, const timeline::Interval& work) {
    if (work.kind != timeline::Kind::kKernel) return;
    const timeline::Detail& detail = model.details[work.detail];
    LaunchRow row{.source = "timeline",
                  .kernel = model.names[work.name],
                  .process = process.file,
                  .context = detail.context,
                  .number = ++launches_by_context[detail.context],
                  .start_ns = work.start_ns,
                  .duration_ns = work.duration_ns(),
                  .device = model.gpus[stream.track->gpu].name,
                  .host = process.host,
                  .pid = process.pid,
                  .rank = process.rank,
                  .owner = &process,
                  .stream = stream.track,
                  .work = &work,
                  .detail = &detail};
    if (!detail.is_whole_graph()) {
      row.grid = &detail.grid;
      row.block = &detail.block;
      row.threads = 1;
      for (size_t i = 0; i < 3; ++i) *row.threads *= uint64_t{detail.grid[i]} * detail.block[i];
    }
    if (profile.shows_kernel(model.names[work.name])) add(row);
  };
  timeline::visit_merged(model, timeline::tracks_of(process, timeline::TrackKind::kStream),
                         add_work);
}

void add_timed_rows(const profile::Profile& profile, RowAdder<LaunchRow> add) {
  std::map<uint32_t, std::map<uint32_t, uint64_t>> launches;  // by file and context
  profile::timeline::visit_stretches(profile, [&](const timeline::Timeline& model) {
    for (const timeline::Process& process : model.processes)
      add_timed_rows(profile, model, process, launches[process.file], add);
  });
}

}  // namespace

uint64_t start_in_profile(const profile::Profile& profile, const profile::LaunchExtent& launch) {
  return std::max(launch.start_ns, profile.origin_ns) - profile.origin_ns;
}

std::vector<Table> launch_tables(const Report& report) {
  Table table = declare_table<LaunchRow>(
      {"launches",
       "It has a row for each launch of a kernel. The timeline's launches come first, then the "
       "traced ones, and then the measured ones. Only a timeline has the columns from `gpu` on."},
      {kKernelColumn,
       COLUMN(start_ns, row.start_ns,
              "The launch started at this time in its own run. Counters give none."),
       COLUMN(duration_ns, row.duration_ns,
              "It took this long. A traced launch's time includes the probes."),
       COLUMN(process, row.process, "It ran in this process."),
       COLUMN(context, row.context, "It ran in this CUDA context."),
       COLUMN(launch, row.number,
              "It has this number in its context. From Nsight Compute, this is its ID."),
       COLUMN_IF(grid, row.grid, dimensions_text(*row.grid),
                 "The grid has this size in blocks, written as `128x1x1`."),
       COLUMN_IF(block, row.block, dimensions_text(*row.block),
                 "A block has this size in threads."),
       COLUMN(threads, row.threads,
              "It had this many threads. For traced calls, only the traced ones count."),
       COLUMN(records, row.records, "Tracing it gave this many records."),
       COLUMN(complete, row.complete, "It is false if a traced warp is missing, or never exited."),
       COLUMN(host, row.host, "The process ran on this host."),
       COLUMN(pid, row.pid, "The system gave the process this id."),
       COLUMN(device, row.device, "The GPU has this name."),
       COLUMN(id, row.id, "This row of `verdicts` has its counters."),
       COLUMN(source, row.source, "The row comes from `timeline`, `calls`, `counters` or `ncu`."),
       COLUMN(rank, row.rank, "The process has this rank in its job."),
       COLUMN_IF(gpu, row.stream, row.stream->gpu, "It ran on this row of `gpus`."),
       COLUMN_IF(stream, row.stream, row.stream->stream, "It ran in this stream."),
       COLUMN_IF(correlation, row.work && row.work->correlation != 0, row.work->correlation,
                 "The call that launched it has the same number in `intervals`."),
       COLUMN_IF(thread, row.work && row.work->link, row.owner->tracks[row.work->link.track].thread,
                 "This thread of the host launched it."),
       COLUMN_IF(call_start_ns, row.work && row.work->link, row.owner->at(row.work->link).start_ns,
                 "The call that launched it started at this time."),
       COLUMN_IF(graph, row.detail && row.detail->graph != 0, row.detail->graph,
                 "It belongs to this CUDA graph."),
       COLUMN_IF(node, row.detail && row.detail->graph != 0, row.detail->node,
                 "It is this node of the graph."),
       COLUMN_IF(registers, row.detail && row.grid, row.detail->registers,
                 "Each thread has this many registers."),
       COLUMN_IF(shared_bytes, row.detail && row.grid,
                 uint64_t{row.detail->static_shared_bytes} + row.detail->dynamic_shared_bytes,
                 "Each block has this much static and dynamic shared memory.")},
      [&report](auto add) {
        for (const auto& launch : report.trace().launches) add(traced_row(report.profile, launch));
        add_measured_rows(report, add);
      });
  // A timeline has millions of launches, and the viewer's pages need the few others.
  table.bulk_rows =
      rows_by<LaunchRow>([&report](auto add) { add_timed_rows(report.profile, add); });
  return {table};
}

}  // namespace warpglass::analysis
