#pragma once

#include "cli/command_line.h"

// Each verb has a file, which declares its flags and runs it.
namespace warpglass::cli {

void add_explain(CommandLine& command_line);
void add_record(CommandLine& command_line);
void add_capture(CommandLine& command_line);
void add_replay(CommandLine& command_line);
void add_report(CommandLine& command_line);
void add_view(CommandLine& command_line);
void add_diff(CommandLine& command_line);
void add_export(CommandLine& command_line);
void add_share(CommandLine& command_line);
void add_inspect(CommandLine& command_line);
void add_metrics(CommandLine& command_line);
void add_probes(CommandLine& command_line);  // with attach and detach
void add_instrument(CommandLine& command_line);
void add_doctor(CommandLine& command_line);
void add_completion(CommandLine& command_line);

}  // namespace warpglass::cli
