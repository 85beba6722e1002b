#include "analysis/explain/focus.h"
#include "base/error.h"
#include "cli/record_runs.h"
#include "cli/record_with.h"
#include "cli/verbs.h"
#include "output/explain/explanation.h"

namespace warpglass::cli {
namespace {

using format::Task;

// The runs of `explain`. Each later one looks at what the timeline showed to matter.
class Investigation {
 public:
  Investigation(const RecordOptions& options, const format::ProfileFolder& folder)
      : options_(options), folder_(folder), runs_(options.command, folder) {}

  ExitStatus run() {
    if (!run_for(Task::kTimeline, options_)) return runs_.status();
    const std::vector<analysis::Focus> focuses = analysis::choose_focuses(
        analysis::Report(folder_.path()).part<analysis::TimelineSummary>());
    for (const analysis::Focus& focus : focuses) {
      if (!look_at(focus)) break;
    }
    return runs_.status();
  }

 private:
  // These three give whether another run may follow.
  bool run_for(Task task, const RecordOptions& options) {
    collect::Settings settings = plan_recording(options).settings;
    settings.profile = folder_.path();
    settings.task = task;
    return runs_.run(settings);
  }

  bool look_at(const analysis::Focus& focus) {
    RecordOptions options = options_;
    options.kernel = focus.kernel;
    options.launch_skip = focus.launch_skip;
    options.launch_count = focus.launch_count;
    // Calls come first: they need no permission, and replay can upset a program.
    if (!run_for(Task::kCalls, options)) return false;
    if (has_counters_) {
      options.counters = "full";
      if (!run_for(Task::kCounters, options)) return false;
      has_counters_ = !profile::open_profile(folder_.path(), profile::SourceLines::kSkip)
                           .measurements.launches.empty();
    }
    return has_counters_ ? run_for(Task::kSamples, options) : run_for_probes(options);
  }

  bool run_for_probes(RecordOptions options) {
    options.probes = {"coalescing", "bank-conflicts", "divergence"};
    try {
      return !has_probes_ || run_for(Task::kProbes, options);
    } catch (const Error& error) {  // there is no NVRTC or no nvdisasm
      tell_user(fmt::format("the program is not run for probes: {}", error.what()));
      has_probes_ = false;
      return true;
    }
  }

  const RecordOptions& options_;
  const format::ProfileFolder& folder_;
  ProgramRuns runs_;
  bool has_counters_ = true;  // until a run for them gives none
  bool has_probes_ = true;
};

void show_explanation(const std::filesystem::path& profile) {
  output::Sink sink;
  output::write_explanation_screen(analysis::Report(profile), sink);
  sink.finish();
}

int run_explain(const RecordOptions& options) {
  if (options.command.empty()) fail("name a program to run: warpglass explain -- ./app");
  RecordOptions several = options;
  several.timeline = several.calls = true;
  plan_recording(several);  // refuses what cannot run more than once
  warn_of_piped_input();
  return record_with(
      options,
      [&](const format::ProfileFolder& folder) { return Investigation(options, folder).run(); },
      true, show_explanation);
}

}  // namespace

void add_explain(CommandLine& command_line) {
  Verb verb = command_line.add_verb(
      "explain", "Run a program a few times, and say where its time goes and what to change");
  RecordOptions& options = verb.runs(run_explain);
  verb.text("-o,--output", "NAME.wgp", options.profile,
            "The profile to write or replace (run.wgp)");
  verb.command(options.command);
  verb.footer(
      "The program runs four times, or up to ten if its main kernels run far apart:\n"
      "  warpglass explain -- ./app --steps 10\n"
      "  warpglass explain -o job.wgp -- mpirun -n 4 ./app");
}

}  // namespace warpglass::cli
