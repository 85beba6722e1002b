#include "record/runs.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/progress.h"
#include "format/chunk_file.h"
#include "record/limiter_runs.h"
#include "record/python_guest.h"
#include "record/remote_ranks.h"
#include "record/run_watch.h"
#include "record/system_check.h"

namespace warpglass::record {
namespace {

namespace fs = std::filesystem;
using format::Task;

const char* purpose_of(Task task) {
  switch (task) {
    case Task::kCounters:
      return "for counters";
    case Task::kSamples:
      return "for samples";
    case Task::kExecuted:
      return "to count each instruction";
    case Task::kPerSm:
      return "for each SM's counts";
    case Task::kProbes:
      return "for probes";
    case Task::kLimiter:
      return "for the limiter";
    default:
      return "for calls";
  }
}

// The bytes that wait on stdin; -1 unless it is a pipe.
int piped_input() {
  struct stat input {};
  int bytes = 0;
  const bool is_pipe = fstat(STDIN_FILENO, &input) == 0 && S_ISFIFO(input.st_mode);
  return is_pipe && ioctl(STDIN_FILENO, FIONREAD, &bytes) == 0 ? bytes : -1;
}

}  // namespace

ProgramRuns::ProgramRuns(const std::vector<std::string>& command,
                         const format::ProfileFolder& folder, bool is_for_caller)
    : command_(command),
      folder_(folder),
      is_for_caller_(is_for_caller),
      input_start_(lseek(STDIN_FILENO, 0, SEEK_CUR)),
      piped_at_start_(piped_input()) {}

std::string ProgramRuns::obstacle_to_next_run() const {
  // A program that handles Ctrl-C may well end with status 0.
  if (status_.interruption != 0) return "it was interrupted";
  if (status_.code >= kFirstSignalStatus)
    return fmt::format("it ended with status {}", status_.code);
  return piped_input() < piped_at_start_ ? "it has used up its piped input. Give it a file" : "";
}

bool ProgramRuns::run(const format::Settings& settings) {
  if (runs_++ == 0) {
    if (is_for_caller_) run_in_caller(settings);
    if (!is_for_caller_) status_ = run_recorded(command_, settings, folder_);
    return !format::list_chunk_files(settings.profile).empty();
  }
  why_stopped_ = obstacle_to_next_run();
  if (!why_stopped_.empty()) {
    tell_user(fmt::format("the program is not run again {}, since {}.", purpose_of(settings.task),
                          why_stopped_));
    return false;
  }
  tell_user(fmt::format("run {} of the program, {}.", runs_, purpose_of(settings.task)));
  if (input_start_ >= 0) lseek(STDIN_FILENO, input_start_, SEEK_SET);
  const DiscardedStdout quiet;
  const ExitStatus first = std::exchange(status_, run_recorded(command_, settings, folder_));
  if (status_.interruption != 0) {
    why_stopped_ = obstacle_to_next_run();
  } else if (status_.code != first.code) {
    why_stopped_ = fmt::format("a later run ended with status {}, and the first with {}",
                               status_.code, first.code);
    tell_user(
        fmt::format("that run ended with status {}, and the first with {}, so it is the last."
                    "\n  Each run must do the same. Give it its input in a file, not a pipe.",
                    status_.code, first.code));
  }
  return why_stopped_.empty();
}

// Each pass records into a folder of its own, and only the last one holds results.
bool ProgramRuns::run_for_each_pass(format::Settings settings) {
  settings.replay_folder = folder_.path() / fmt::format(".replay-{}", getpid());
  const std::shared_ptr<void> remover(nullptr, [path = settings.replay_folder](void*) {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  });
  for (;; ++settings.replay_pass) {
    settings.profile = settings.replay_folder / std::to_string(settings.replay_pass);
    fs::create_directories(settings.profile);
    const bool may_go_on = run(settings);
    const bool needs_more = fs::exists(settings.profile / format::kRunAgainFile);
    if (needs_more && may_go_on) continue;
    if (needs_more || (!may_go_on && settings.replay_pass > 0 && fs::is_empty(settings.profile))) {
      tell_user("the counters are lost, since the program did not run for all their passes.");
      // The first pass has no counters, but shows which kernels ran.
      settings.profile = settings.replay_folder / "0";
    }
    for (const fs::path& file : format::list_chunk_files(settings.profile)) {
      fs::rename(file, folder_.path() / file.filename());
    }
    return may_go_on;
  }
}

ExitStatus run_recorded(const std::vector<std::string>& arguments, format::Settings settings,
                        const format::ProfileFolder& folder) {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  settings.started_ns = static_cast<uint64_t>(now.count());
  Command command{arguments, settings.as_environment()};
  command.environment["CUDA_INJECTION64_PATH"] = collector_path();
  if (settings.task == Task::kTimeline || !settings.selection.nvtx.empty()) {
    command.environment["NVTX_INJECTION64_PATH"] = collector_path();
  }
  if (settings.task == Task::kTimeline) {
    // At these levels the libraries put an NVTX range round each call that does work.
    for (const auto& [variable, level] : {std::pair{"CUBLAS_NVTX_LEVEL", "2"},
                                          {"CUBLASLT_NVTX_LEVEL", "1"},
                                          {"CUDNN_NVTX_LEVEL", "1"}}) {
      if (environment_value(variable).empty()) command.environment[variable] = level;
    }
    for (const char* variable : {"ACC_PROFLIB", "OMP_TOOL_LIBRARIES"}) {
      if (environment_value(variable).empty()) command.environment[variable] = collector_path();
    }
  }
  add_python_guest(settings, command);
  const std::unique_ptr<RunWatch> watch = watch_run(settings, command);
  const RemoteRanks remote_ranks(command, folder.path());
  Progress progress;
  uint64_t shown = 0;
  return run_in_foreground(command, [&] {
    if (watch) watch->tick();
    if (folder.is_one_rank()) return;  // each would look at the files of all
    const uint64_t megabytes = folder.bytes_written() / 1'000'000;
    if (megabytes > shown) progress.show(fmt::format("recording, {} MB so far", megabytes));
    shown = megabytes;
  });
}

void warn_of_piped_input() {
  if (piped_input() < 0) return;
  tell_user("the program will run several times, and only the first can read the pipe on stdin.");
}

ExitStatus run_program(const std::vector<std::string>& command, const RecordPlan& plan,
                       const format::ProfileFolder& folder) {
  if (plan.tasks.size() > 1 || plan.replays_program) warn_of_piped_input();
  if (plan.settings.timeline.cpu && is_srun(command)) {
    tell_user("--cpu will sample srun, and not its tasks.\n  Put `warpglass record` after srun.");
  }
  ProgramRuns runs(command, folder, plan.is_for_caller);
  format::Settings settings = plan.settings;
  settings.profile = folder.path();
  for (const Task task : plan.tasks) {
    settings.task = task;
    settings.selection.sample_blocks =
        task == Task::kCalls ? plan.settings.selection.sample_blocks : 1;
    const bool by_passes = plan.replays_program && task == Task::kCounters;
    const bool may_go_on = task == Task::kLimiter
                               ? run_for_limiter(runs, settings, plan.capture_mib)
                           : by_passes ? runs.run_for_each_pass(settings)
                                       : runs.run(settings);
    if (!may_go_on) break;
  }
  return runs.status();
}

}  // namespace warpglass::record
