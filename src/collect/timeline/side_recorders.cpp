#include "collect/timeline/side_recorders.h"

#include "base/error.h"
#include "collect/live/live_recorder.h"
#include "collect/sensors/sensor_recorder.h"

namespace warpglass::collect::timeline {

SideRecorders::SideRecorders(const format::Settings& settings, Recording& recording)
    : recording_(recording) {
  Output& output = *this;
  members_.push_back({std::make_unique<SensorRecorder>(output)});
  if (settings.timeline.live_counters)
    members_.push_back(
        {std::make_unique<LiveRecorder>(output, settings.timeline.live_interval_ns)});
}

void SideRecorders::tell_each(const std::function<void(SideRecorder&)>& message) {
  const std::lock_guard lock(mutex_);
  for (Member& member : members_) {
    try {
      if (!member.has_failed) message(*member.recorder);
    } catch (const std::exception& error) {
      member.has_failed = true;
      const std::string subject(member.recorder->subject());
      tell_user(fmt::format("{} cannot be recorded: {}", subject, error.what()));
      write({format::Loss::Kind::kPartUnavailable, subject, error.what()});
    }
  }
}

}  // namespace warpglass::collect::timeline
