#include "analysis/launches.h"

#include <algorithm>
#include <cmath>

#include "analysis/timeline/interval_tables.h"
#include "analysis/wording.h"

namespace warpglass::analysis {
namespace {

// Fills the columns after `source`, which only a timeline knows but for the rank.
template <typename... Cells>
void visit_untimed(const RowVisitor& visit, const format::Process* process, const Cells&... cells) {
  const bool has_rank = process != nullptr && process->ranks != 0;
  const Cell unknown;
  visit({cells..., has_rank ? Cell(process->rank) : unknown, unknown, unknown, unknown, unknown,
         unknown, unknown, unknown, unknown, unknown});
}

void visit_launch(const profile::Profile& profile, const profile::TracedLaunch& launch,
                  const RowVisitor& visit) {
  const profile::RecordedProcess& process = profile.processes[launch.process];
  const auto context = process.contexts.find(launch.context);
  const bool timed = launch.records != 0;
  const bool shaped = launch.shape != nullptr;
  const std::string grid = shaped ? dimensions_text(launch.shape->grid) : "";
  const std::string block = shaped ? dimensions_text(launch.shape->block) : "";
  visit_untimed(visit, &process.description, profile.code.function(launch.kernel).name,
                cell_if(timed, start_in_profile(profile, launch)),
                cell_if(timed, launch.duration_ns()), launch.process, launch.context, launch.number,
                cell_if(shaped, grid), cell_if(shaped, block), launch.threads, launch.records,
                launch.complete, process.description.host, process.description.pid,
                context != process.contexts.end() ? Cell(context->second.device_name) : Cell(),
                Cell(), std::string_view("calls"));
}

void visit_measured(const profile::Profile& profile, const profile::MeasuredLaunch& launch,
                    uint64_t id, const RowVisitor& visit) {
  const format::Process* const process =
      profile.from_ncu ? nullptr : &profile.processes[launch.process].description;
  // Live counters are of launches that the timeline lists already.
  if (process != nullptr && process->task == format::Task::kTimeline) return;
  if (launch.from_ncu && launch.launches > 1) return;  // a summary's average is no launch
  const bool shaped = launch.grid[0] != 0;
  const std::string grid = dimensions_text(launch.grid);
  const std::string block = dimensions_text(launch.block);
  visit_untimed(visit, process, launch.kernel, Cell(),
                cell_of(whole(launch.metrics.find(kDurationMetric))), launch.process,
                launch.context, launch.number, cell_if(shaped, grid), cell_if(shaped, block),
                cell_of(whole(launch.metrics.find("launch__thread_count"))), Cell(), true,
                process != nullptr ? Cell(process->host) : Cell(),
                process != nullptr ? Cell(process->pid) : Cell(),
                cell_if(!launch.device_name.empty(), launch.device_name), id,
                std::string_view(process != nullptr ? "counters" : "ncu"));
}

}  // namespace

uint64_t start_in_profile(const profile::Profile& profile, const profile::TracedLaunch& launch) {
  return std::max(launch.start_ns, profile.origin_ns) - profile.origin_ns;
}

std::optional<uint64_t> whole(std::optional<double> value) {
  if (!value || !(*value >= 0 && *value < 1e18)) return std::nullopt;
  return std::llround(*value);
}

Table launches_table(const profile::Profile& profile, const profile::Trace& trace,
                     const Configurations& configurations, TimedLaunches order) {
  return {"launches",
          {"kernel",    "start_ns",    "duration_ns", "process",       "context",  "launch",
           "grid",      "block",       "threads",     "records",       "complete", "host",
           "pid",       "device",      "id",          "source",        "rank",     "gpu",
           "stream",    "correlation", "thread",      "call_start_ns", "graph",    "node",
           "registers", "shared_bytes"},
          [&profile, &trace, &configurations, order](const RowVisitor& visit) {
            if (order == TimedLaunches::kFirst) timeline::visit_launch_rows(profile, visit);
            for (const auto& launch : trace.launches) visit_launch(profile, launch, visit);
            size_t index = 0;
            for (const auto& launch : profile.measurements.launches) {
              visit_measured(profile, launch, configurations.ids[index++], visit);
            }
            if (order == TimedLaunches::kLast) timeline::visit_launch_rows(profile, visit);
          }};
}

}  // namespace warpglass::analysis
