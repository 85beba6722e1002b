#pragma once

#include "analysis/advice/focus.h"
#include "record/capture_folder.h"

namespace warpglass::record {

struct LeadingCapture : FoundCapture {
  std::string kernel;       // its full name
  uint64_t longest_ns = 0;  // of its launches
};

// One for each kernel that leads in a timeline, in their order. Where none of `captures` can stand
// for a kernel, it has a refusal and no path.
std::vector<LeadingCapture> captures_of_leaders(const analysis::Report& timeline,
                                                const analysis::WantedKernels& is_wanted,
                                                const std::vector<FoundCapture>& captures);

// The kernels that the names select, and of which launches were selected.
analysis::WantedKernels wanted_kernels(const format::Selection& selection,
                                       const std::vector<FoundCapture>& captures);

}  // namespace warpglass::record
