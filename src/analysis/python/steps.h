#pragma once

#include "analysis/timeline/gpu_use.h"

// Which parts of a Python program's run are its steps?
namespace warpglass::analysis::python {

// Work belongs to the step in which it was launched. A step lasts on the GPU from the end of the
// one before, or of a pause in the recording, to the end of its own last work.
struct Step : timeline::Span {
  const timeline::Process* process = nullptr;
  uint64_t number = 0;
  std::string_view found_by;  // "marks", "optimizer" or "repetition"
  uint64_t recording_ns = 0;  // for which the recording was paused, or left the GPU idle
  uint64_t gpu_ns = 0;
  uint64_t launches = 0;
  std::map<timeline::NameId, uint64_t> operator_ns;

  [[nodiscard]] uint64_t own_ns() const {
    return duration_ns() - std::min(recording_ns, duration_ns());
  }
};

// By process, and then in order.
std::vector<Step> find_steps(const timeline::Timeline& timeline,
                             const std::vector<timeline::Gap>& long_gaps);

// 0 if there are none.
double median_of(std::vector<double> values);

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
