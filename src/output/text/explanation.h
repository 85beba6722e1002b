#pragma once

#include "analysis/advice/focus.h"
#include "output/sink.h"

namespace warpglass::output {

// One screen: where the time goes, the leading kernels' verdicts, and the best changes. See
// analysis::missing_evidence() for `why_stopped`.
void write_explanation_screen(const analysis::Report& report,
                              const analysis::WantedKernels& is_wanted,
                              const std::string& why_stopped, Sink& sink);

}  // namespace warpglass::output
