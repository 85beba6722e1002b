#pragma once

#include <filesystem>

#include "base/process.h"

namespace warpglass::record {

// Its tasks are children of Slurm's daemons, often on other hosts.
bool is_srun(const std::vector<std::string>& command);

// Makes launchers pass the variables that `command` adds on to their ranks. MPICH does so unasked,
// and srun unless a batch job has limited its exports. An Open MPI mpirun that names hosts is told
// by a hidden file in the profile, which lasts as long as this object.
class RemoteRanks {
 public:
  RemoteRanks(Command& command, const std::filesystem::path& profile);
  RemoteRanks(const RemoteRanks&) = delete;
  RemoteRanks& operator=(const RemoteRanks&) = delete;
  ~RemoteRanks();

 private:
  std::filesystem::path file_;
};

}  // namespace warpglass::record
