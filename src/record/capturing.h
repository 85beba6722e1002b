#pragma once

#include "record/plan.h"

namespace warpglass::record {

struct CaptureOptions : RecordOptions {
  std::string output = "run.wgk";
  std::string step;  // "launches" or "calls"; empty for none
};

// Runs the program once and saves the chosen launches. Gives the program's exit status, or 1 if
// that is 0 and nothing could be saved.
int capture_program(const CaptureOptions& options);

}  // namespace warpglass::record
