#pragma once

#include "analysis/timeline/gap_finder.h"
#include "base/flat_map.h"

// Which parts of a Python program's run are its steps?
namespace warpglass::analysis::python {

// Work belongs to the step in which it was launched. A step lasts on the GPU from the end of the
// one before, or of a pause in the recording, to the end of its own last work.
struct Step : timeline::Span {
  enum class FoundBy : uint8_t { kMarks, kOptimizer, kRepetition };

  const timeline::Process* process = nullptr;
  uint32_t number = 0;
  FoundBy found_by = FoundBy::kMarks;
  uint64_t recording_ns = 0;  // for which the recording was paused, or left the GPU idle
  uint64_t gpu_ns = 0;
  uint64_t launches = 0;
  uint64_t communication_ns = 0;  // of gpu_ns

  [[nodiscard]] uint64_t own_ns() const {
    return duration_ns() - std::min(recording_ns, duration_ns());
  }
};

// For each operator, its time in the typical step of each process that has it.
using TypicalOperators = std::map<timeline::NameId, std::vector<double>>;

// The work of one step in all ranks that have it. Communication is left out, since it lasts until
// the slowest rank arrives, and so hides an imbalance.
struct StepOverRanks {
  timeline::Times work;
  timeline::Instance slowest;
};

struct StepSums {
  std::vector<Step> steps;  // by process, and then in order
  uint32_t halvings = 0;    // how often thin_out() has dropped half of them
  uint64_t most_in_process = 0;
  std::vector<StepOverRanks> over_ranks;  // by their numbers
  TypicalOperators operators;

  void add(StepSums&& more);
  // Keeps enough steps to tell a typical one: the same, in whichever order they were added.
  void thin_out();
};

// For one process.
class StepFinder {
 public:
  explicit StepFinder(const timeline::Process& process);
  ~StepFinder();

  void add_stretch(const timeline::Timeline& timeline);
  // After the last stretch. If only repetition shows the steps, all stretches must be added again,
  // and may then be those of another reader of the same processes.
  bool needs_second_pass(const timeline::Timeline& timeline);
  StepSums finish(const std::vector<timeline::GpuUseFinder::Delay>& delays);

 private:
  class Division;
  struct Place {
    uint64_t calls = 0;
    uint64_t launches = 0;
    uint64_t first_ns = UINT64_MAX;
  };

  struct Repetition {
    uint64_t steps = 0;
    std::vector<bool> begins_steps;  // by origin
  };

  [[nodiscard]] Repetition find_repetition(const timeline::Timeline& timeline,
                                           bool only_backward) const;

  const timeline::Process& process_;
  std::unique_ptr<Division> by_marks_, by_optimizer_, by_repetition_;
  std::vector<Place> places_;       // by origin
  FlatSet launching_calls_;         // their names
  std::vector<bool> begins_steps_;  // by origin, in the second pass
  StepSums found_;
};

using timeline::median_of;

// The middle value of the steps. A process's first step is left out where others follow, since it
// holds the warm-up.
template <typename Value>
double typical(const std::vector<Step>& steps, Value value) {
  std::vector<double> values;
  for (size_t at = 0; at < steps.size(); ++at) {
    if (steps[at].number != 0 || at + 1 == steps.size() || steps[at + 1].number == 0)
      values.push_back(static_cast<double>(std::invoke(value, steps[at])));
  }
  return median_of(std::move(values));
}

}  // namespace warpglass::analysis::python
