#include "record/record_with.h"

#include <csignal>
#include <cstring>

#include "analysis/job/job_sums.h"
#include "analysis/recording_summary.h"
#include "base/error.h"
#include "format/chunk_file.h"
#include "format/folder/profile_files.h"
#include "profile/source/sources.h"
#include "record/python_guest.h"
#include "record/remote_ranks.h"
#include "record/system_check.h"

namespace warpglass::record {
namespace {

using Outcome = format::ProfileFolder::Outcome;

void save_source_text(const format::ProfileFolder& folder) {
  try {
    if (format::list_chunk_files(folder.path()).empty()) return;
    for (const std::string& note : profile::save_sources(folder.path())) tell_user(note);
  } catch (const std::exception& error) {
    tell_user(error.what());
  }
}

// Empty if the run is where the user asked for it.
std::string whereabouts(Outcome outcome, const std::string& name, const std::string& place) {
  switch (outcome) {
    case Outcome::kBesideOtherRun:
      return fmt::format("{} was in other use meanwhile, so this run is in {}.", name, place);
    case Outcome::kBesideEarlier:
      return fmt::format("{} still holds the earlier run, and this one is in {}.", name, place);
    case Outcome::kStillWritten:
      return fmt::format("{} still holds the earlier run. A process still records into {}.", name,
                         place);
    case Outcome::kEarlierKept:
      return fmt::format("{} still holds the earlier run.", name);
    default:
      return "";
  }
}

// Gives whether the run has left a profile of CUDA processes.
bool finish_and_summarize(const RecordOptions& options, format::ProfileFolder& folder) {
  const Outcome outcome = folder.finish();
  if (outcome == Outcome::kOtherRanksRun) return false;
  const bool is_kept = outcome != Outcome::kEarlierKept && outcome != Outcome::kEmpty;
  const bool used_cuda =
      !format::list_profile_files(folder.place(), format::kFileExtension).empty();
  if (used_cuda) {
    for (const auto& line : analysis::summarize_recording(folder.place(), is_kept)) tell_user(line);
  } else {
    tell_user(fmt::format("{} was recorded: {}", is_kept ? "only the host" : "nothing",
                          cause_of_empty_run(options)));
  }
  const std::string where = whereabouts(outcome, options.profile, folder.place());
  if (!where.empty()) tell_user(where);
  return used_cuda && is_kept;
}

}  // namespace

std::string cause_of_empty_run(const RecordOptions& options) {
  // This host's GPUs say nothing about those of the tasks.
  if (is_srun(options.command)) {
    return "no task used a GPU, or they did not get Warpglass's files or variables, as under "
           "`srun --export=NONE`.\n  Put `warpglass record` after srun to learn more.";
  }
  for (const Check& check : check_system()) {
    if (check.state != Check::State::kBlocking) continue;
    return fmt::format("no GPU can be used here ({}).\n  See `warpglass doctor`.", check.finding);
  }
  return options.duration.empty() ? "the program made no CUDA call that uses a GPU."
                                  : "the program used no GPU before --duration had passed.";
}

bool can_run(const std::string& program) {
  if (find_program(program)) return true;
  const bool is_here = find_program("./" + program).has_value();
  tell_user(fmt::format("cannot run {}: {}", program,
                        is_here ? fmt::format("it is not on PATH.\n  Write ./{}", program)
                                : "there is no such program, or it is not executable"));
  return false;
}

int record_with(const RecordOptions& options,
                const std::function<ExitStatus(const format::ProfileFolder&)>& run,
                bool may_have_code, const std::function<void(const std::filesystem::path&)>& read) {
  const std::string& program = options.command.at(0);
  if (!can_run(program)) return kProgramNotFound;
  // A rank that records a part of itself waits for no other.
  const format::Job job = options.is_for_caller ? format::Job() : format::Job::from_environment();
  format::ProfileFolder folder(options.profile, job);
  const ExitStatus status = run(folder);
  if (status.signal != 0) {
    tell_user(fmt::format("{} was ended by a signal: {}", program, strsignal(status.signal)));
  }
  if (may_have_code) save_source_text(folder);
  bool has_profile = false;
  try {
    // With --cpu, a report reads the whole timeline anyway.
    if (folder.is_one_rank() && !options.cpu)
      analysis::job::keep_summaries(folder.path(), job.rank);
    has_profile = finish_and_summarize(options, folder);
  } catch (const std::exception& error) {  // the exit status stays the program's
    tell_user(
        fmt::format("{}\n  What was recorded is in {}.", error.what(), folder.place().string()));
  }
  if (has_profile && options.is_for_caller) tell_caller(folder.place());
  if (has_profile && read) read(folder.place());
  return status.code;
}

}  // namespace warpglass::record
