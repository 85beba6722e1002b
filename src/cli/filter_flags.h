#pragma once

#include "cli/command_line.h"
#include "record/plan.h"

// The flags that `record`, `capture` and `explain` share.
namespace warpglass::cli {

void add_filter_flags(Verb& verb, record::RecordOptions& options);
void add_capture_size_flag(Verb& verb, record::RecordOptions& options);

}  // namespace warpglass::cli
