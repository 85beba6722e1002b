#include "base/error.h"
#include "base/files.h"
#include "cli/filter_flags.h"
#include "cli/verbs.h"
#include "format/capture/capture_file.h"
#include "format/folder/job.h"
#include "output/text/explanation.h"
#include "record/investigation.h"
#include "record/record_with.h"
#include "replay/replay.h"

namespace warpglass::cli {
namespace {

// Empty unless the command is only the name of one.
std::filesystem::path named_capture(const record::ExplainOptions& options) {
  std::filesystem::path file = options.command[0];
  if (file.extension() != format::capture::kExtension) return {};
  if (options.command.size() > 1) fail("put the flags before the capture's name");
  if (record::plan_recording(options).settings.selection != format::Selection{} ||
      options.may_rerun || !options.kept_captures.empty()) {
    fail("a capture has one launch, so only -o and --budget go with it");
  }
  replay::open_capture(file);
  return file;
}

int run_explain(const record::ExplainOptions& given) {
  if (given.command.empty()) fail("name a program or a capture: warpglass explain -- ./app");
  if (!given.is_for_caller && format::Job::from_environment().ranks > 1) {
    fail(
        "`explain` chooses among the kernels of all ranks, which one rank of a job cannot do.\n"
        "  Put it before mpirun, srun or torchrun.");
  }
  record::plan_recording(given);
  const std::filesystem::path capture = named_capture(given);
  record::ExplainOptions options = given;
  if (!capture.empty()) options.command = {program_path()};
  if (options.may_rerun) record::warn_of_piped_input();
  std::optional<record::Investigation> investigation;
  const auto investigate = [&](const format::ProfileFolder& folder) {
    investigation.emplace(options, folder);
    ExitStatus ended =
        capture.empty() ? investigation->of_program() : investigation->of_capture(capture);
    if (ended.interruption != 0) ended.code = record::kFirstSignalStatus + ended.interruption;
    return ended;
  };
  return record::record_with(options, investigate, true, [&](const std::filesystem::path& profile) {
    output::Sink sink;
    output::write_explanation_screen(analysis::Report(profile), investigation->wanted(),
                                     investigation->why_stopped(), sink);
    sink.finish();
  });
}

}  // namespace

void add_explain(CommandLine& command_line) {
  Verb verb = command_line.add_verb(
      "explain", "Run a program once, and say where its time goes and what to change");
  record::ExplainOptions& options = verb.runs(run_explain);
  verb.text("-o,--output", "NAME.wgp", options.profile,
            "The profile to write or replace (run.wgp)");
  add_filter_flags(verb, options);
  add_capture_size_flag(verb, options);
  verb.number("--budget", "SECONDS", options.budget_s,
              "About how long to spend on the replays of each kernel (4)", 1, 100'000);
  verb.text("--keep-captures", "DIR", options.kept_captures,
            "Keep the leading kernels' captures, for `replay`");
  verb.flag("--rerun", options.may_rerun,
            "Run the program again for kernels that cannot be replayed");
  verb.flag("--for-caller", options.is_for_caller, "").hidden();
  verb.command(options.command);
  verb.footer(
      "It captures the leading kernels as the program runs, and then measures their replays:\n"
      "  warpglass explain -- ./app --steps 10\n"
      "  warpglass explain -o job.wgp -- mpirun -n 4 ./app\n"
      "  warpglass explain step.wgk");
}

}  // namespace warpglass::cli
