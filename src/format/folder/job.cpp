#include "format/folder/job.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <optional>

#include "base/process.h"
#include "base/text.h"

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
  return parse_number<uint32_t>(environment_value(variable));
}

// The shell of `srun -n 4 --pty bash` is rank 0 of 4, but the commands typed into it are no ranks.
// It gives each a process group, while the tasks of a further srun or mpiexec have no terminal.
bool was_typed_into_shell_of_srun() {
  if (environment_value("SLURM_PTY_PORT").empty() || getpgrp() == getsid(0)) return false;
  const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
  return terminal >= 0 && close(terminal) == 0;
}

// MPICH gives its ranks no id of their job. But the daemon at the other end of their PMI socket has
// the address of its mpiexec among its arguments, and that is the same on all hosts.
std::string address_of_mpiexec() {
  const auto socket = number_in("PMI_FD");
  ucred daemon{};
  socklen_t size = sizeof daemon;
  if (!socket ||
      getsockopt(static_cast<int>(*socket), SOL_SOCKET, SO_PEERCRED, &daemon, &size) != 0)
    return "";
  std::ifstream arguments("/proc/" + std::to_string(daemon.pid) + "/cmdline");
  std::string argument;
  while (std::getline(arguments, argument, '\0') && argument != "--control-port") {
  }
  return std::getline(arguments, argument, '\0') ? argument : "";
}

// Without a scheduler, torchrun's jobs differ only in their port and, on one host, in the folder
// that has each rank's folder of logs.
std::string id_from_torchrun(uint32_t ranks) {
  std::string port = environment_value("MASTER_PORT");
  if (number_in("LOCAL_WORLD_SIZE") != ranks) return port;
  const std::filesystem::path log = environment_value("TORCHELASTIC_ERROR_FILE");
  return port + "@" + this_host() + log.parent_path().parent_path().string();
}

}  // namespace

Job Job::from_environment() {
  for (const Launcher& launcher : kLaunchers) {
    const auto rank = number_in(launcher.rank);
    const auto ranks = number_in(launcher.ranks);
    if (!rank || !ranks || *rank >= *ranks) continue;
    if (launcher.may_be_srun && was_typed_into_shell_of_srun()) break;
    Job job{*rank, *ranks, std::to_string(*ranks)};
    for (const char* part :
         {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports", "PMI_JOBID", "SLURM_JOB_ID",
          "SLURM_RESTART_COUNT", "PBS_JOBID", "LSB_JOBID", "TORCHELASTIC_RUN_ID"}) {
      job.id += "/" + environment_value(part);
    }
    job.id +=
        "/" + (&launcher == &kLaunchers.front() ? id_from_torchrun(*ranks) : address_of_mpiexec());
    // Other launchers' daemons may each run in a step of their own.
    if (&launcher == &kLaunchers.back()) job.id += "/" + environment_value("SLURM_STEP_ID");
    return job;
  }
  return {};
}

}  // namespace warpglass::format
