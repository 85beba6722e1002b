#include "cli/filter_flags.h"
#include "cli/verbs.h"
#include "record/capturing.h"

namespace warpglass::cli {

void add_capture(CommandLine& command_line) {
  Verb verb =
      command_line.add_verb("capture", "Run a program and save a launch, with its code and data");
  record::CaptureOptions& options = verb.runs(record::capture_program);
  verb.text("-o,--output", "NAME.wgk", options.output, "The capture to write or replace (run.wgk)");
  add_filter_flags(verb, options);
  add_capture_size_flag(verb, options);
  verb.flag("--step{launches}", options.step,
            "Pause before each launch and ask what to do; =calls pauses before each CUDA call")
      .one_of({"launches", "calls"});
  verb.command(options.command);
  verb.footer(
      "It saves a typical launch of the kernel that takes the most time, unless you count "
      "launches:\n"
      "  warpglass capture -o step.wgk -- ./app\n"
      "  warpglass capture --kernel collide --launch-skip 4 -o collide.wgk -- ./app");
}

}  // namespace warpglass::cli
