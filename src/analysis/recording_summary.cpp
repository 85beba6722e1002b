#include "analysis/recording_summary.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "analysis/kernel_labels.h"
#include "analysis/limiter/limiter_summary.h"
#include "analysis/losses.h"
#include "analysis/notes.h"
#include "analysis/unfinished_runs.h"
#include "analysis/wording.h"
#include "base/error.h"
#include "base/names.h"
#include "format/timeline/codec.h"
#include "profile/probes/probe_results.h"

namespace warpglass::analysis {
namespace {

struct TimelineCount {
  bool was_asked_for = false;
  bool has_started = false;
  uint64_t launches = 0;
  std::set<std::string> kernels_seen;  // only where there is a filter
};

TimelineCount count_timeline(const profile::Profile& profile) {
  TimelineCount count;
  for (const auto& process : profile.processes) {
    if (process.description.task != format::Task::kTimeline) continue;
    count.was_asked_for = true;
    for (const auto& kernel : process.kernels_seen)
      count.kernels_seen.insert(demangle(kernel.symbol));
    try {
      format::ChunkReader reader(process.file);
      while (const auto header = reader.next()) {
        if (header->type == format::ChunkType::kTimelineWindow) count.has_started = true;
        if (header->type != format::ChunkType::kTimelineBatch) continue;
        count.launches += format::timeline::count_kernels(reader.payload());
      }
    } catch (const Error&) {
      // The report names the damage.
    }
  }
  return count;
}

std::vector<std::string> recorded_parts(const profile::Profile& profile,
                                        const TimelineCount& timeline) {
  uint64_t traced = 0;
  uint64_t sampled = 0;
  for (const auto& process : profile.processes) traced += process.launches.size();
  for (const auto& kernel : profile.measurements.sampled) sampled += kernel.launches;
  std::vector<std::string> parts;
  if (timeline.has_started)
    parts.push_back("a timeline with " + counted(timeline.launches, "launch"));
  if (const size_t measured = profile.measurements.launches.size(); measured != 0) {
    parts.push_back("counters for " + counted(measured, "launch"));
  }
  if (sampled != 0) parts.push_back("samples for " + counted(sampled, "launch"));
  if (traced != 0) parts.push_back((parts.empty() ? "" : "calls for ") + counted(traced, "launch"));
  if (const uint64_t probed = profile::probes::count_probed_launches(profile); probed != 0) {
    parts.push_back("probes for " + counted(probed, "launch"));
  }
  if (std::string text = limiter_summary(profile); !text.empty()) parts.push_back(std::move(text));
  return parts;
}

}  // namespace

std::vector<std::string> summarize_recording(const std::filesystem::path& profile, bool is_kept) {
  constexpr size_t kMaxLosses = 5;
  const profile::Profile opened = profile::open_profile(profile, profile::SourceLines::kSkip);
  std::vector<std::string> lines = scope_notes(opened);
  const TimelineCount timeline = count_timeline(opened);
  if (const std::vector<std::string> parts = recorded_parts(opened, timeline);
      is_kept && !parts.empty()) {
    const size_t processes = opened.processes_of_program();
    lines.insert(lines.begin(),
                 fmt::format("Recorded {}{} in {} ({}).", fmt::join(parts, ", "),
                             processes > 1 ? " of " + counted(processes, "process") : "",
                             printable(profile.string()), size_text(opened.bytes())));
  }
  if (const auto& seen = timeline.kernels_seen; timeline.launches == 0 && !seen.empty()) {
    lines.push_back(fmt::format("The filters chose no launch. These kernels ran: {}.",
                                name_list({seen.begin(), seen.end()}, 20)));
  }
  const std::vector<LossRow> losses = find_losses(opened, nullptr);
  if (timeline.was_asked_for && !timeline.has_started && losses.empty()) {
    lines.emplace_back(
        "The timeline is empty: the program did not use CUDA within --delay and --duration, or "
        "never called cudaProfilerStart.");
  }
  for (size_t i = 0; i < std::min(losses.size(), kMaxLosses); ++i) lines.push_back(losses[i].text);
  if (!is_kept) return lines;
  if (losses.size() > kMaxLosses) {
    lines.push_back(fmt::format("`warpglass report` lists {}.",
                                counted(losses.size() - kMaxLosses, "more loss")));
  }
  if (!is_complete(losses)) lines.emplace_back("The profile is incomplete.");
  std::ranges::move(unfinished_run_notes(profile), std::back_inserter(lines));
  return lines;
}

}  // namespace warpglass::analysis
