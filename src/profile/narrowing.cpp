#include "profile/narrowing.h"

#include <algorithm>

namespace warpglass::profile {
namespace {

bool keeps_traced(const Profile& profile, uint32_t index, const RecordedLaunch& launch,
                  LaunchSieve& sieve) {
  const RecordedProcess& process = profile.processes[index];
  const FunctionId kernel = process.kernel_of(process.shapes[launch.shape]);
  return sieve.keeps(profile.code.function(kernel).name, {index, launch.context, launch.number});
}

}  // namespace

void narrow(Profile& profile, LaunchSieve& sieve, std::span<const std::string_view> timed_kernels) {
  for (uint32_t index = 0; index < profile.processes.size(); ++index) {
    std::erase_if(profile.processes[index].launches, [&](const RecordedLaunch& launch) {
      return !keeps_traced(profile, index, launch, sieve);
    });
  }
  std::erase_if(profile.measurements.launches, [&](const MeasuredLaunch& launch) {
    // Live counters are means over many launches of the timeline.
    const bool is_live = !profile.from_ncu && profile.processes[launch.process].description.task ==
                                                  format::Task::kTimeline;
    return is_live ? !sieve.keeps(launch.kernel)
                   : !sieve.keeps(launch.kernel, {launch.process, launch.context, launch.number});
  });
  for (const auto& part : profile.parts) part->narrow(profile, sieve);
  std::erase_if(profile.measurements.sampled,
                [&](const SampledKernel& sampled) { return !sieve.keeps(sampled.kernel); });
  for (const std::string_view kernel : timed_kernels) sieve.keeps(std::string(kernel));
  profile.choice = sieve.choice;
  profile.chosen_kernels = sieve.kept_kernels;
}

void offer_traced_launches(const Profile& profile, LaunchSieve& sieve) {
  for (uint32_t index = 0; index < profile.processes.size(); ++index) {
    for (const RecordedLaunch& launch : profile.processes[index].launches) {
      keeps_traced(profile, index, launch, sieve);
    }
  }
}

bool may_have_unlisted_launches(const Profile& profile) {
  return profile.origin_ns != 0 &&
         std::ranges::any_of(profile.processes, [](const RecordedProcess& process) {
           return !process.ended || process.damaged_chunks != 0;
         });
}

}  // namespace warpglass::profile
