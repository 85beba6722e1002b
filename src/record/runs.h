#pragma once

#include "base/process.h"
#include "format/folder/profile_folder.h"
#include "record/plan.h"

namespace warpglass::record {

constexpr int kFirstSignalStatus = 128;

// Runs a command once, with the collector. It shows how large the profile has become.
ExitStatus run_recorded(const std::vector<std::string>& arguments, format::Settings settings,
                        const format::ProfileFolder& folder);

// The runs of one recording.
class ProgramRuns {
 public:
  ProgramRuns(const std::vector<std::string>& command, const format::ProfileFolder& folder,
              bool is_for_caller = false);

  [[nodiscard]] ExitStatus status() const { return status_; }
  // Of other work for this recording, such as a replay.
  void note_interruption(const ExitStatus& other) {
    if (other.interruption != 0) status_.interruption = other.interruption;
  }

  // Why no further run may follow, such as "it was interrupted"; empty if one may.
  [[nodiscard]] const std::string& why_stopped() const { return why_stopped_; }

  // Each gives whether another run may follow.
  bool run(const format::Settings& settings);
  bool run_for_each_pass(format::Settings settings);

 private:
  [[nodiscard]] std::string obstacle_to_next_run() const;

  const std::vector<std::string>& command_;
  const format::ProfileFolder& folder_;
  bool is_for_caller_;
  int64_t input_start_;  // negative unless it is a file
  int piped_at_start_;
  int runs_ = 0;
  ExitStatus status_;
  std::string why_stopped_;
};

// For a program that will run more than once.
void warn_of_piped_input();

// Runs the program as often as the plan needs. Only the first run's stdout is shown. Gives the
// status of the first run, unless a later one ends otherwise, which ends the recording.
ExitStatus run_program(const std::vector<std::string>& command, const RecordPlan& plan,
                       const format::ProfileFolder& folder);

}  // namespace warpglass::record
