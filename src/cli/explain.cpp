#include "analysis/advice/focus.h"
#include "base/error.h"
#include "cli/verbs.h"
#include "format/chunk_file.h"
#include "output/text/explanation.h"
#include "record/record_with.h"
#include "record/runs.h"

namespace warpglass::cli {
namespace {

using format::Task;

analysis::WantedKernels wanted_kernels(const record::RecordOptions& options) {
  return [filter = format::KernelFilter(options.kernel, options.exclude)](const std::string& name) {
    return filter.selects(name);
  };
}

// The runs of `explain`. Each later one looks at what the timeline showed to matter.
class Investigation {
 public:
  Investigation(const record::RecordOptions& options, const format::ProfileFolder& folder)
      : options_(options), folder_(folder), runs_(options.command, folder) {}

  [[nodiscard]] const std::string& why_stopped() const { return runs_.why_stopped(); }

  ExitStatus run() {
    record::RecordOptions unfiltered = options_;  // the busy and idle times need all kernels
    unfiltered.kernel = unfiltered.exclude = "";
    if (!run_for(Task::kTimeline, unfiltered)) return runs_.status();
    const std::vector<analysis::Focus> focuses =
        analysis::choose_focuses(analysis::Report(folder_.path()).part<analysis::TimelineSummary>(),
                                 wanted_kernels(options_));
    for (const analysis::Focus& focus : focuses) {
      if (!look_at(focus)) break;
    }
    return runs_.status();
  }

 private:
  // These three give whether another run may follow.
  bool run_for(Task task, const record::RecordOptions& options) {
    format::Settings settings = record::plan_recording(options).settings;
    settings.profile = folder_.path();
    settings.task = task;
    return runs_.run(settings);
  }

  bool look_at(const analysis::Focus& focus) {
    record::RecordOptions options = options_;
    options.kernel = focus.kernel;
    options.launch_skip = focus.launch_skip;
    options.launch_count = focus.launch_count;
    // Calls come first: they need no permission.
    const size_t files = format::list_chunk_files(folder_.path()).size();
    if (!run_for(Task::kCalls, options)) return false;
    if (format::list_chunk_files(folder_.path()).size() == files) return false;  // it used no GPU
    if (has_counters_) {
      options.counters = "full";
      if (!run_for(Task::kCounters, options)) return false;
      has_counters_ = !profile::open_profile(folder_.path(), profile::SourceLines::kSkip)
                           .measurements.launches.empty();
    }
    return has_counters_ ? run_for(Task::kSamples, options) : run_for_probes(options);
  }

  bool run_for_probes(record::RecordOptions options) {
    options.probes = {"coalescing", "bank-conflicts", "divergence"};
    try {
      return !has_probes_ || run_for(Task::kProbes, options);
    } catch (const Error& error) {  // there is no NVRTC or no nvdisasm
      tell_user(fmt::format("the program is not run for probes: {}", error.what()));
      has_probes_ = false;
      return true;
    }
  }

  const record::RecordOptions& options_;
  const format::ProfileFolder& folder_;
  record::ProgramRuns runs_;
  bool has_counters_ = true;  // until a run for them gives none
  bool has_probes_ = true;
};

int run_explain(const record::RecordOptions& options) {
  if (options.command.empty()) fail("name a program to run: warpglass explain -- ./app");
  record::RecordOptions several = options;
  several.timeline = several.calls = true;
  record::plan_recording(several);  // refuses what cannot run more than once
  record::warn_of_piped_input();
  std::string why_stopped;
  const auto investigate = [&](const format::ProfileFolder& folder) {
    Investigation investigation(options, folder);
    ExitStatus ended = investigation.run();
    why_stopped = investigation.why_stopped();
    if (ended.interruption != 0) ended.code = record::kFirstSignalStatus + ended.interruption;
    return ended;
  };
  return record::record_with(options, investigate, true, [&](const std::filesystem::path& profile) {
    output::Sink sink;
    output::write_explanation_screen(analysis::Report(profile), wanted_kernels(options),
                                     why_stopped, sink);
    sink.finish();
  });
}

}  // namespace

void add_explain(CommandLine& command_line) {
  Verb verb = command_line.add_verb(
      "explain", "Run a program a few times, and say where its time goes and what to change");
  record::RecordOptions& options = verb.runs(run_explain);
  verb.text("-o,--output", "NAME.wgp", options.profile,
            "The profile to write or replace (run.wgp)");
  verb.text("--kernel", "REGEX", options.kernel, "Explain only kernels whose name matches");
  verb.text("--exclude", "REGEX", options.exclude, "Leave out kernels whose name matches");
  verb.command(options.command);
  verb.footer(
      "The program runs four times, or up to ten if its main kernels run far apart:\n"
      "  warpglass explain -- ./app --steps 10\n"
      "  warpglass explain -o job.wgp -- mpirun -n 4 ./app");
}

}  // namespace warpglass::cli
