#include "record/remote_ranks.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/files.h"
#include "base/spelling.h"

namespace warpglass::record {
namespace {

constexpr const char* kOpenMpiList = "OMPI_MCA_mca_base_env_list";
constexpr const char* kOpenMpiFiles = "OMPI_MCA_mca_base_envar_file_prefix";

bool has_argument(const Command& command, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(command.arguments, [&](std::string_view argument) {
    argument.remove_prefix(std::min(argument.find_first_not_of('-'), argument.size()));
    return std::ranges::find(names, argument) != names.end();
  });
}

bool may_reach_other_hosts(const Command& command) {
  const std::string program = std::filesystem::path(command.arguments.at(0)).stem();
  if (program != "mpirun" && program != "mpiexec" && program != "orterun") return false;
  return has_argument(command, {"H", "host", "hostfile", "machinefile", "rankfile", "rf", "app"}) ||
         !environment_value("PBS_NODEFILE").empty() || !environment_value("LSB_HOSTS").empty() ||
         !environment_value("PE_HOSTFILE").empty();
}

// `sbatch --export=NONE` or `--export=A,B` hands its list to each srun of the job.
void add_to_slurm_exports(Command& command) {
  const std::string ours = fmt::format("{}", fmt::join(std::views::keys(command.environment), ","));
  for (const char* variable : {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"}) {
    const std::string list = environment_value(variable);
    const std::string lower = lower_case(list);
    if (list.empty() || lower == "all") continue;
    command.environment[variable] =
        lower == "none" || lower == "nil" ? ours : fmt::format("{},{}", list, ours);
  }
}

}  // namespace

bool is_srun(const std::vector<std::string>& command) {
  return std::filesystem::path(command.at(0)).filename() == "srun";
}

RemoteRanks::RemoteRanks(Command& command, const std::filesystem::path& profile) {
  add_to_slurm_exports(command);
  if (!may_reach_other_hosts(command)) return;
  // Open MPI refuses to start if it is told in two ways.
  if (has_argument(command, {"mca_base_env_list", "tune"}) ||
      !environment_value(kOpenMpiList).empty() || !environment_value(kOpenMpiFiles).empty()) {
    tell_user(
        "ranks on other hosts will not be recorded, since mpirun has a list of variables already.\n"
        "  Put `warpglass record` after mpirun.");
    return;
  }
  std::string lines;
  for (const auto& [name, value] : command.environment) lines += fmt::format("-x {}\n", name);
  file_ = profile / fmt::format(".mpirun-{}", getpid());
  write_file(file_, view_of(lines));
  command.environment[kOpenMpiFiles] = file_;
}

RemoteRanks::~RemoteRanks() {
  std::error_code ignored;
  if (!file_.empty()) std::filesystem::remove(file_, ignored);
}

}  // namespace warpglass::record
