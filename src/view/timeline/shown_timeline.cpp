#include "view/timeline/shown_timeline.h"

#include <set>

#include "analysis/job/job_sums.h"

namespace warpglass::view {

size_t count_ranks(const analysis::Report& report) {
  std::set<uint32_t> ranks;
  for (const profile::timeline::Process& process : report.job().model().processes) {
    if (process.rank) ranks.insert(*process.rank);
  }
  return ranks.size();
}

bool is_large_job(const analysis::Report& report) {
  // About two million launches with Python's stacks, which take seconds to read.
  constexpr uint64_t kMostBytes = 64 << 20;
  const auto& outline = profile::timeline::outline_of(report.profile);
  uint64_t bytes = 0;
  for (const auto& process : outline.processes) bytes += outline.contents.at(process.file).bytes;
  return bytes > kMostBytes && count_ranks(report) > 1 && !report.profile.timeline;
}

const profile::timeline::Timeline& shown_timeline(const analysis::Report& report) {
  if (is_large_job(report)) return report.job().model();
  return profile::timeline::timeline_of(report.profile);
}

}  // namespace warpglass::view
