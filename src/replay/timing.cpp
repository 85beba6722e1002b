#include "replay/timing.h"

#include <algorithm>

namespace warpglass::replay {
namespace {

using Clock = std::chrono::steady_clock;

constexpr uint32_t kUsualRuns = 30;
constexpr std::chrono::milliseconds kLongRun{100};

// Gives whether the kernel is long.
bool take_turn(Stage& stage, const Version& version, const TimingPlan& plan, size_t most_runs,
               std::vector<uint64_t>& times) {
  stage.use(version);
  const Clock::time_point start = Clock::now();
  const uint64_t first_ns = stage.time(plan.caches);
  stage.note_changes();
  const bool is_long = std::chrono::nanoseconds(first_ns) > kLongRun;
  if (is_long) times.push_back(first_ns);
  for (bool is_first = !is_long; times.size() < most_runs; is_first = false) {
    if (plan.runs == 0 && !is_first && Clock::now() - start > plan.time / 2) break;
    times.push_back(stage.time(plan.caches));
  }
  return is_long;
}

}  // namespace

std::vector<format::RunTimes> time_versions(Stage& stage, const std::vector<Version>& versions,
                                            const TimingPlan& plan) {
  const uint32_t runs = plan.runs != 0 ? plan.runs : kUsualRuns;
  std::vector<std::vector<uint64_t>> times(versions.size());
  for (const uint32_t most_runs : {(runs + 1) / 2, runs}) {
    bool is_long = false;
    for (size_t at = 0; at < versions.size(); ++at) {
      if (times[at].size() < most_runs)
        is_long |= take_turn(stage, versions[at], plan, most_runs, times[at]);
    }
    if (plan.runs == 0 && is_long && std::chrono::nanoseconds(times[0][0]) > plan.time) break;
  }
  std::vector<format::RunTimes> summaries;
  for (std::vector<uint64_t>& each : times) {
    std::ranges::sort(each);
    summaries.push_back({static_cast<uint32_t>(each.size()), each[(each.size() - 1) / 2],
                         each.front(), each.back()});
  }
  return summaries;
}

}  // namespace warpglass::replay
