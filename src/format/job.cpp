#include "format/job.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <optional>

#include "base/process.h"

namespace warpglass::format {
namespace {

struct Launcher {
  const char* rank;
  const char* ranks;
  bool may_be_srun = false;
};

// The innermost first: srun may start mpirun's daemons, and either may start torchrun.
constexpr std::array kLaunchers{
    Launcher{"RANK", "WORLD_SIZE"}, Launcher{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    Launcher{"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"}, Launcher{"PMI_RANK", "PMI_SIZE", true},
    Launcher{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", true}};

std::optional<uint32_t> number_in(const char* variable) {
  const std::string text = environment_value(variable);
  const char* end = text.data() + text.size();
  uint32_t number = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

// The shell of `srun -n 4 --pty bash` is rank 0 of 4, but the commands typed into it are no ranks.
// It gives each a process group, while the tasks of a further srun or mpiexec have no terminal.
bool was_typed_into_shell_of_srun() {
  if (environment_value("SLURM_PTY_PORT").empty() || getpgrp() == getsid(0)) return false;
  const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
  return terminal >= 0 && close(terminal) == 0;
}

}  // namespace

Job Job::from_environment() {
  for (const Launcher& launcher : kLaunchers) {
    const auto rank = number_in(launcher.rank);
    const auto ranks = number_in(launcher.ranks);
    if (!rank || !ranks || *rank >= *ranks) continue;
    if (launcher.may_be_srun && was_typed_into_shell_of_srun()) break;
    Job job{*rank, *ranks, std::to_string(*ranks)};
    for (const char* part : {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports",
                             "SLURM_JOB_ID", "PBS_JOBID", "TORCHELASTIC_RUN_ID"}) {
      job.id += "/" + environment_value(part);
    }
    // Other launchers' daemons may each run in a step of their own.
    if (&launcher == &kLaunchers.back()) job.id += "/" + environment_value("SLURM_STEP_ID");
    return job;
  }
  return {};
}

}  // namespace warpglass::format
