#include "record/run_watch.h"

#include "host/recorder.h"

namespace warpglass::record {
namespace {

struct HostWatch final : RunWatch {
  explicit HostWatch(const format::Settings& settings)
      : recorder(settings.profile, settings.selection.delay_ns, settings.selection.duration_ns) {}

  host::HostRecorder recorder;
};

}  // namespace

std::unique_ptr<RunWatch> watch_run(const format::Settings& settings, Command& command) {
  if (settings.task != format::Task::kTimeline || !settings.timeline.cpu) return nullptr;
  auto watch = std::make_unique<HostWatch>(settings);
  watch->recorder.add_environment(command.environment);
  return watch;
}

}  // namespace warpglass::record
