#include "output/text/text_replays.h"

#include <fmt/format.h>

#include "analysis/kernel_labels.h"
#include "analysis/replay/replay_tables.h"
#include "analysis/wording.h"
#include "base/names.h"
#include "output/text/text_layout.h"
#include "profile/replay/replays.h"

namespace warpglass::output {
namespace {

using analysis::count_text;
using analysis::duration_text;

std::string replay_title(const format::Replay& replay) {
  return analysis::short_name(demangle(replay.symbol), 60) +
         (replay.grid[0] != 0 ? analysis::launch_text(replay.grid, replay.block) : "");
}

std::string run_times_text(const format::RunTimes& times) {
  if (times.runs == 1) return duration_text(times.median_ns) + " in one run";
  return fmt::format("{} ({} to {} in {} runs)", duration_text(times.median_ns),
                     duration_text(times.least_ns), duration_text(times.most_ns), times.runs);
}

std::string sentence_of(std::string clause) {
  return analysis::capitalised(std::move(clause)) + ".";
}

std::string difference_text(const format::RegionDifference& difference) {
  std::string text =
      fmt::format("{}: {} of {} words differ", analysis::printable(difference.name),
                  count_text(difference.words), count_text((difference.size + 3) / 4));
  if (difference.varying_words != 0)
    text += fmt::format(", and {} between runs", count_text(difference.varying_words));
  if (const auto& error = difference.error) {
    text += fmt::format("; the greatest error is {:.3g}, or {:.3g} of the greatest value",
                        error->greatest, error->relative());
  }
  return text;
}

void write_version(const format::CheckedReplay& version, const std::string& more, Sink& sink) {
  constexpr size_t kMostDifferences = 8;
  if (version.times.runs != 0)
    write_paragraph(sink, "It takes " + run_times_text(version.times) + more + ".");
  write_paragraph(sink, sentence_of(analysis::outcome_text(version)));
  std::vector<const format::RegionDifference*> shown;
  shown.reserve(version.differences.size());
  for (const auto& difference : version.differences) shown.push_back(&difference);
  std::ranges::stable_sort(shown, {}, &format::RegionDifference::is_within_variation);
  shown.resize(std::min(shown.size(), kMostDifferences));
  for (const auto* difference : shown) write_paragraph(sink, difference_text(*difference), "  - ");
  if (const size_t more_count = version.differences.size() - shown.size(); more_count != 0)
    write_paragraph(sink, fmt::format("--json lists {} more.", more_count));
}

std::string speed_text(const format::ReplayReport& report) {
  const std::optional<double> speedup = analysis::speedup_of(report);
  if (!speedup) return "";
  const format::RunTimes& one = report.original.times;
  const format::RunTimes& other = report.edited->times;
  const bool is_noise = std::abs(*speedup - 1) < 0.02 && one.least_ns <= other.most_ns &&
                        other.least_ns <= one.most_ns;
  return fmt::format(", so it is {:.2f} times as fast{}", *speedup,
                     is_noise ? ", which is within the spread" : "");
}

}  // namespace

std::vector<std::string> replay_notes(const format::ReplayReport& report) {
  std::vector<std::string> notes;
  if (report.gpu != report.captured_gpu)
    notes.push_back(analysis::printable(fmt::format("It was captured on an {}, and ran on an {}.",
                                                    report.captured_gpu, report.gpu)));
  if (report.original.managed_bytes != 0)
    notes.emplace_back(
        "Managed memory stays on the GPU here, so a replay has none of the program's page faults.");
  if (report.has_cleared_results) {
    notes.emplace_back(
        "The launch found its results in memory already, so the edited version was checked again "
        "with those cleared.");
  } else if (report.edited && report.edited->outcome < format::Outcome::kDiffers &&
             report.original.changed_bytes == 0) {
    notes.emplace_back(
        "The launch changes no memory, and no array of its results was found. So a kernel that "
        "writes nothing would pass too. `capture --launch-count 1` takes the first launch.");
  }
  if (report.edited && report.original.outcome >= format::Outcome::kUnchecked)
    notes.emplace_back(
        "The edited version is compared with the original's replay, and not with the program.");
  return notes;
}

void write_replay(const format::ReplayReport& report, Sink& sink) {
  const format::CheckedReplay& original = report.original;
  write_paragraph(sink,
                  fmt::format("{} on {} of memory, with {} caches", replay_title(original),
                              analysis::size_text(original.memory_bytes),
                              report.has_cold_caches ? "cold" : "warm"),
                  "");
  write_version(original,
                original.program_ns != 0
                    ? ", and took " + duration_text(original.program_ns) + " in the program"
                    : "",
                sink);
  if (const auto& edited = report.edited) {
    write_paragraph(sink,
                    fmt::format("Edited: {}, with {} registers where the original has {}",
                                replay_title(*edited), edited->registers, original.registers),
                    "");
    write_version(*edited, speed_text(report), sink);
  }
  for (const std::string& note : replay_notes(report)) write_paragraph(sink, note, "");
}

void write_replays(const analysis::Report& report, Sink& sink) {
  const auto& launches = report.profile.part<profile::Replays>().launches;
  if (launches.empty()) return;
  write_heading(sink, "Replays");
  for (const profile::Replays::Launch& launch : launches) {
    std::string text = replay_title(launch) + ": ";
    if (launch.times.runs != 0) text += run_times_text(launch.times) + "; ";
    if (launch.program_ns != 0) text += duration_text(launch.program_ns) + " in the program; ";
    write_paragraph(sink, text + analysis::outcome_text(launch) + ".");
    for (const format::Trial& trial : launch.trials) {
      write_paragraph(
          sink,
          analysis::printable(trial.failure.empty()
                                  ? fmt::format("{}: {}, {:.2f}x", trial.name,
                                                duration_text(trial.changed_ns),
                                                1.0 * trial.original_ns / trial.changed_ns)
                                  : fmt::format("{}: {}", trial.name, trial.failure)),
          "    - ");
    }
  }
}

}  // namespace warpglass::output
