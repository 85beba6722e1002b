#include "record/capturing.h"

#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "base/error.h"
#include "base/names.h"
#include "format/chunk_file.h"
#include "record/leading_captures.h"
#include "record/record_with.h"
#include "record/runs.h"

namespace warpglass::record {
namespace {

namespace fs = std::filesystem;

format::CaptureRequest::Choice choice_for(const CaptureOptions& options) {
  using enum format::CaptureRequest::Choice;
  if (!options.step.empty()) return options.step == "calls" ? kByStepWithCalls : kByStep;
  return options.launch_skip != 0 || options.launch_count != 0 ? kEach : kLeading;
}

std::string why_none_was_selected(const analysis::Report& timeline) {
  if (!timeline.losses().empty()) return timeline.losses()[0].text;
  const auto& summary = timeline.part<analysis::TimelineSummary>();
  std::vector<std::string> names;
  names.reserve(summary.totals.kernels.size());
  for (const auto& kernel : summary.totals.kernels)
    names.emplace_back(summary.model.names[kernel.name]);
  return names.empty() ? "no kernel ran while recording was on."
                       : fmt::format("the filters chose no launch. These kernels ran: {}.",
                                     analysis::name_list(names, 20));
}

// Gives how many were saved.
size_t save_captures(const std::vector<FoundCapture>& captures, const fs::path& output) {
  size_t saved = 0;
  for (const auto& [path, capture] : captures) {
    const std::string kernel = analysis::short_name(demangle(capture.launch.symbol), 60);
    if (!capture.refusal.empty()) {
      tell_user(fmt::format("{} cannot be captured: {}.", kernel, capture.refusal));
      continue;
    }
    fs::path name = output;
    if (++saved > 1)
      name.replace_extension(fmt::format(".{}{}", saved, output.extension().string()));
    move_capture(path, name);
    tell_user(fmt::format("Captured launch {}, {}{}, with {} of memory, in {} ({}).",
                          capture.number, kernel,
                          analysis::launch_text(capture.launch.grid, capture.launch.block),
                          analysis::size_text(capture.memory_bytes()), name.string(),
                          analysis::size_text(fs::file_size(name))));
  }
  return saved;
}

}  // namespace

int capture_program(const CaptureOptions& options) {
  using enum format::CaptureRequest::Choice;
  if (options.command.empty()) fail("name a program to run: warpglass capture -- ./app");
  check_capture_name(options.output);
  format::Settings settings = plan_recording(options).settings;
  if (!can_run(options.command[0])) return kProgramNotFound;
  const CaptureFolder captures(fs::absolute(options.output).parent_path());
  // The timeline only gives the launches their times.
  const format::ProfileFolder timeline(captures.path() / "timeline.wgp", format::Job{});
  settings.profile = timeline.path();
  settings.task = format::Task::kTimeline;
  settings.capture = captures.request(choice_for(options), options.capture_mib);
  if (settings.capture.choice == kEach)
    settings.selection.launch_count = std::max(options.launch_count, 1U);
  const int status = run_recorded(options.command, settings, timeline).code;

  std::vector<FoundCapture> found = captures.captures();
  if (format::list_chunk_files(timeline.path()).empty()) {
    tell_user("nothing was captured: " + cause_of_empty_run(options));
    return std::max(status, 1);
  }
  if (settings.capture.choice == kLeading || found.empty()) {
    const analysis::Report report(timeline.path());
    const auto leading =
        captures_of_leaders(report, wanted_kernels(settings.selection, found), found);
    found.clear();
    if (!leading.empty() && settings.capture.choice == kLeading) found.push_back(leading[0]);
    if (found.empty() && options.step.empty())
      tell_user("nothing was captured: " + why_none_was_selected(report));
  }
  const bool has_failed = save_captures(found, options.output) == 0 && options.step.empty();
  return has_failed ? std::max(status, 1) : status;
}

}  // namespace warpglass::record
