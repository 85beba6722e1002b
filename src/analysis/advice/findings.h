#pragma once

#include <string>
#include <vector>

#include "analysis/calls/kernel_analysis.h"

// What wastes the most, and what is worth trying?
namespace warpglass::analysis {

// Where on the timeline a finding shows best.
struct Moment {
  uint32_t process = 0;  // in Profile::processes
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
};

// The GPU time that a change may save in the whole run, summed over GPUs.
struct Saving {
  double ns = 0;
  bool is_measured = false;  // the timeline shows that this much is lost; otherwise a model says so
};

struct Finding {
  std::string_view kind;
  std::string_view kernel;      // empty if it is about the whole program
  std::string_view function;    // empty unless the finding is about one
  std::optional<double> share;  // of the kernel's lane time that is lost; none for a mere remark
  std::string text;
  // With a moment, `share` is of the GPUs' time without start-up.
  std::optional<Moment> moment;
  binary::SourceLine source;     // where to look; its line is 0 if there is no such place
  std::optional<Saving> saving;  // of those about the whole program

  // It only says why there is no advice on a traced kernel.
  [[nodiscard]] bool is_remark() const {
    return kind == "balanced" || kind == "no_calls" || kind == "no_large_loss" ||
           kind == "pipeline_full";
  }
};

// Those that cost the most GPU time come first, and remarks last.
std::vector<Finding> find_findings(const std::vector<KernelAnalysis>& kernels);

}  // namespace warpglass::analysis
