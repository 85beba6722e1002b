#pragma once

#include "analysis/advice/focus.h"
#include "format/replay/records.h"
#include "record/leading_captures.h"
#include "record/replay_results.h"
#include "record/runs.h"

namespace warpglass::record {

struct ExplainOptions : RecordOptions {
  uint32_t budget_s = 4;      // for the replays of one kernel
  std::string kept_captures;  // a folder; empty to delete them
  bool may_rerun = false;
};

// How a kernel's own code waits for other warps.
enum class Waiting : uint8_t { kNone, kAtBarriers, kForCopies };

// The measurements of `explain`, all of which go into one profile.
class Investigation {
 public:
  Investigation(const ExplainOptions& options, const format::ProfileFolder& folder);

  // Runs the program once, and then measures replays of its leading kernels.
  ExitStatus of_program();
  ExitStatus of_capture(const std::filesystem::path& file);

  [[nodiscard]] const analysis::WantedKernels& wanted() const { return wanted_; }
  [[nodiscard]] const std::string& why_stopped() const { return runs_.why_stopped(); }

 private:
  // Records something of a launch, and gives whether more may follow.
  using Recorder = std::function<bool(format::Task, const RecordOptions&)>;

  [[nodiscard]] format::Settings settings_for(format::Task task,
                                              const RecordOptions& options) const;
  // Gives whether there was a replay to measure.
  bool look_at(const LeadingCapture& leading);
  format::Replay check_and_try_cures(const LeadingCapture& leading);
  void measure(const Recorder& record, RecordOptions options, const std::string& kernel,
               uint64_t launch_ns, Waiting waiting);
  void rerun_for(const analysis::Report& timeline, const std::set<std::string>& kernels);
  void keep(const std::vector<LeadingCapture>& leading) const;

  const ExplainOptions& options_;
  const format::ProfileFolder& folder_;
  ProgramRuns runs_;
  ReplayResults results_;
  analysis::WantedKernels wanted_ = [](const std::string&) { return true; };
  bool has_counters_ = true;  // until a run for them gives none
  bool has_probes_ = true;
};

}  // namespace warpglass::record
