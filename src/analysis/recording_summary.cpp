#include "analysis/recording_summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/losses.h"
#include "analysis/notes.h"
#include "analysis/wording.h"

namespace warpglass::analysis {

std::vector<std::string> summarize_recording(const std::filesystem::path& profile) {
  constexpr size_t kMaxLosses = 5;
  const profile::Profile opened = profile::open_profile(profile, profile::SourceLines::kSkip);
  uint64_t launches = 0;
  for (const auto& process : opened.processes) launches += process.launches.size();

  std::vector<std::string> lines = scope_notes(opened);
  if (launches != 0) {
    const size_t processes = opened.processes.size();
    lines.insert(lines.begin(),
                 fmt::format("Recorded {}{} in {} ({}).", counted(launches, "launch"),
                             processes > 1 ? " of " + counted(processes, "process") : "",
                             printable(profile.string()), size_text(opened.bytes())));
  }
  const std::vector<LossRow> losses = find_losses(opened, nullptr);
  for (size_t i = 0; i < std::min(losses.size(), kMaxLosses); ++i) lines.push_back(losses[i].text);
  if (losses.size() > kMaxLosses) {
    lines.push_back(fmt::format("`warpglass report` lists {}.",
                                counted(losses.size() - kMaxLosses, "more loss")));
  }
  if (!is_complete(losses)) lines.emplace_back("The profile is incomplete.");
  return lines;
}

}  // namespace warpglass::analysis
