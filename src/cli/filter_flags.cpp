#include "cli/filter_flags.h"

namespace warpglass::cli {

void add_filter_flags(Verb& verb, record::RecordOptions& options) {
  verb.text("--kernel", "REGEX", options.kernel, "Only kernels whose name matches");
  verb.text("--exclude", "REGEX", options.exclude, "Leave out kernels whose name matches");
  verb.text("--nvtx", "RANGE", options.nvtx, "Only launches inside this NVTX range");
  verb.text("--profile-from-start", "on|off", options.from_start,
            "With off, only launches between cudaProfilerStart and Stop")
      .one_of({"on", "off"});
  verb.text("--delay", "SECONDS", options.delay, "Start recording this long after the program");
  verb.text("--duration", "SECONDS", options.duration,
            "End the recording after this long; the program runs on");
  verb.number("--launch-skip", "N", options.launch_skip, "Leave out the first N matching launches");
  verb.number("--launch-count", "N", options.launch_count, "At most N matching launches", 1);
}

void add_capture_size_flag(Verb& verb, record::RecordOptions& options) {
  constexpr uint32_t kMostMib = 1 << 20;
  verb.number("--max-size", "MIB", options.capture_mib,
              "The most memory that one captured launch may reach (8192)", 1, kMostMib);
}

}  // namespace warpglass::cli
