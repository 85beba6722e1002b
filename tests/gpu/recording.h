#pragma once

#include <string>
#include <vector>

#include "base/process.h"
#include "gpu/environment.h"
#include "gpu/report.h"
#include "support/scratch_folder.h"

namespace warpglass::test {

struct RecordOptions {
  std::vector<std::string> flags;  // for `warpglass record`, besides the mode
  std::map<std::string, std::string> environment;
  int exit_status = 0;
  int timeout_seconds = 40;
  bool prints_times = false;  // so that its output differs from run to run
  std::string mode = "--calls";
};

// A program run twice, plain and recorded, and the report of its profile. The test fails unless
// both runs print the same and end alike, and skips where the plain one finds no GPU that will do.
//
// After a failure it prints all that the runs said. If WARPGLASS_FAILED_PROFILES names a folder, it
// keeps the profile there.
class Recording {
 public:
  explicit Recording(std::vector<std::string> program, RecordOptions options = {});
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  [[nodiscard]] const Report& report() const { return report_; }
  [[nodiscard]] const std::string& program_output() const { return recorded_.out; }
  [[nodiscard]] const std::string& messages() const { return recorded_.err; }

  // N from the program's line "LABEL: N".
  [[nodiscard]] uint64_t printed(const std::string& label) const;

  // Runs `warpglass VERB PROFILE FLAGS`.
  [[nodiscard]] Captured read_with(const std::string& verb,
                                   const std::vector<std::string>& flags = {}) const;

 private:
  [[nodiscard]] Captured run(std::vector<std::string> arguments) const;
  void record_and_report();
  void explain_failure() const;

  std::vector<std::string> program_;
  RecordOptions options_;
  ScratchFolder scratch_;
  std::string profile_ = scratch_ / "run.wgp";
  Captured plain_;
  Captured recorded_;
  Report report_;
};

}  // namespace warpglass::test
