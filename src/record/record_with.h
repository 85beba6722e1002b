#pragma once

#include <functional>

#include "base/process.h"
#include "format/folder/profile_folder.h"
#include "record/plan.h"

namespace warpglass::record {

constexpr int kProgramNotFound = 127;

// Tells the user if there is no such program.
bool can_run(const std::string& program);
// A sentence for a run in which no process used CUDA.
std::string cause_of_empty_run(const RecordOptions& options);

// Checks that the program exists, makes the profile's folder ready, calls `run`, and says what was
// recorded. Gives the exit status. A timeline alone has no code whose source could be saved. If
// the run has left a profile of CUDA processes, `read` gets its path; no other run replaces it
// meanwhile.
int record_with(const RecordOptions& options,
                const std::function<ExitStatus(const format::ProfileFolder&)>& run,
                bool may_have_code = true,
                const std::function<void(const std::filesystem::path&)>& read = {});

}  // namespace warpglass::record
