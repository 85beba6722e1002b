#pragma once

#include <string>
#include <vector>

#include "analysis/kernel_analysis.h"

// What wastes the most, and what is worth trying?
namespace warpglass::analysis {

struct Finding {
  std::string_view kind;
  std::string_view kernel;
  std::string_view function;    // empty unless the finding is about one
  std::optional<double> share;  // of the kernel's lane time that is lost; none for a mere remark
  std::string text;
};

// Those that cost the most GPU time come first, and remarks last.
std::vector<Finding> find_findings(const std::vector<KernelAnalysis>& kernels);

Table findings_table(const std::vector<Finding>& findings);

}  // namespace warpglass::analysis
