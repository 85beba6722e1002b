#include "cli/record_with.h"

#include <csignal>
#include <cstring>

#include "analysis/recording_summary.h"
#include "base/error.h"
#include "cli/remote_ranks.h"
#include "collect/system_check.h"
#include "format/chunk_file.h"
#include "profile/sources.h"

namespace warpglass::cli {
namespace {

using Outcome = format::ProfileFolder::Outcome;

constexpr int kProgramNotFound = 127;

std::string cause_of_empty_run(const RecordOptions& options) {
  // This host's GPUs say nothing about those of the tasks.
  if (is_srun(options.command)) {
    return "no task used a GPU, or they did not get Warpglass's files or variables, as under "
           "`srun --export=NONE`.\n  Put `warpglass record` after srun to learn more.";
  }
  for (const collect::Check& check : collect::check_system()) {
    if (check.state != collect::Check::State::kBlocking) continue;
    return fmt::format("no GPU can be used here ({}).\n  See `warpglass doctor`.", check.finding);
  }
  return options.duration.empty() ? "the program made no CUDA call that uses a GPU."
                                  : "the program used no GPU before --duration had passed.";
}

void explain_empty_run(const RecordOptions& options, Outcome outcome) {
  const char* const what = outcome == Outcome::kWritten ? "only the host" : "nothing";
  tell_user(fmt::format("{} was recorded: {}", what, cause_of_empty_run(options)));
  if (outcome == Outcome::kEarlierKept) {
    tell_user(fmt::format("{} still holds the earlier run.", options.profile));
  } else if (outcome == Outcome::kEarlierAside) {
    tell_user(fmt::format("the earlier run is now in {}/.earlier.", options.profile));
  }
}

void save_source_text(const format::ProfileFolder& folder) {
  try {
    for (const std::string& note : profile::save_sources(folder.path())) tell_user(note);
  } catch (const Error& error) {
    tell_user(error.what());
  }
}

void summarize(const RecordOptions& options, bool may_have_code, format::ProfileFolder& folder) {
  try {
    const Outcome outcome = folder.finish();
    const bool used_cuda =
        outcome == Outcome::kWritten && !format::list_chunk_files(folder.path()).empty();
    if (!used_cuda && outcome != Outcome::kOtherRanksRun) {
      return explain_empty_run(options, outcome);
    }
    if (may_have_code) save_source_text(folder);
    if (outcome == Outcome::kOtherRanksRun) return;
    for (const std::string& line : analysis::summarize_recording(options.profile)) tell_user(line);
  } catch (const std::exception& error) {
    tell_user(error.what());  // the exit status stays the program's
  }
}

}  // namespace

int record_with(const RecordOptions& options,
                const std::function<ExitStatus(const format::ProfileFolder&)>& run,
                bool may_have_code) {
  const std::string& program = options.command.at(0);
  if (!find_program(program)) {
    const bool is_here = find_program("./" + program).has_value();
    tell_user(fmt::format("cannot run {}: {}", program,
                          is_here ? fmt::format("it is not on PATH.\n  Write ./{}", program)
                                  : "there is no such program, or it is not executable"));
    return kProgramNotFound;
  }
  format::ProfileFolder folder(options.profile, format::Job::from_environment());
  const ExitStatus status = run(folder);
  if (status.signal != 0) {
    tell_user(fmt::format("{} was ended by a signal: {}", program, strsignal(status.signal)));
  }
  summarize(options, may_have_code, folder);
  return status.code;
}

}  // namespace warpglass::cli
