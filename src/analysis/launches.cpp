#include "analysis/launches.h"

#include <algorithm>

#include "analysis/wording.h"

namespace warpglass::analysis {
namespace {

void visit_launch(const profile::Profile& profile, const profile::TracedLaunch& launch,
                  const RowVisitor& visit) {
  const profile::RecordedProcess& process = profile.processes[launch.process];
  const auto context = process.contexts.find(launch.context);
  const bool timed = launch.records != 0;
  const bool shaped = launch.shape != nullptr;
  const std::string grid = shaped ? dimensions_text(launch.shape->grid) : "";
  const std::string block = shaped ? dimensions_text(launch.shape->block) : "";
  visit({profile.code.function(launch.kernel).name,
         cell_if(timed, start_in_profile(profile, launch)), cell_if(timed, launch.duration_ns()),
         launch.process, launch.context, launch.number, cell_if(shaped, grid),
         cell_if(shaped, block), launch.threads, launch.records, launch.complete,
         process.description.host, process.description.pid,
         context != process.contexts.end() ? Cell(context->second.device_name) : Cell()});
}

}  // namespace

uint64_t start_in_profile(const profile::Profile& profile, const profile::TracedLaunch& launch) {
  return std::max(launch.start_ns, profile.origin_ns) - profile.origin_ns;
}

Table launches_table(const profile::Profile& profile, const profile::Trace& trace) {
  return {"launches",
          {"kernel", "start_ns", "duration_ns", "process", "context", "launch", "grid", "block",
           "threads", "records", "complete", "host", "pid", "device"},
          [&profile, &trace](const RowVisitor& visit) {
            for (const auto& launch : trace.launches) visit_launch(profile, launch, visit);
          }};
}

}  // namespace warpglass::analysis
