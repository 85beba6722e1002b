#include "replay/replay.h"

#include <sstream>

#include "analysis/replay/replay_tables.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/verbs.h"
#include "output/json_document.h"
#include "output/text/text_replays.h"
#include "record/plan.h"
#include "replay/measuring.h"
#include "replay/numeric_error.h"

namespace warpglass::cli {
namespace {

constexpr int kResultsDiffer = 3;
constexpr int kFaultedOrHung = 4;

struct ReplayOptions {
  std::string capture;
  std::string with;
  std::vector<std::string> compiler_flags;
  std::string kernel;
  std::string grid;
  std::string block;
  uint32_t shared_bytes = UINT32_MAX;  // for the captured ones
  std::string caches = "warm";
  uint32_t runs = 0;
  std::string timeout;
  std::string type;
  std::string tolerance;
  bool json = false;
  // These three are for `explain` and --limiter.
  std::string results;
  uint32_t trial_ms = 0;
  bool limiter = false;
};

std::optional<std::array<uint32_t, 3>> parse_dimensions(const char* flag, std::string text) {
  if (text.empty()) return std::nullopt;
  const std::string given = text;
  std::ranges::replace(text, 'x', ',');
  std::array<uint32_t, 3> size{1, 1, 1};
  std::istringstream parts(text + ",");
  std::string part;
  for (size_t at = 0; std::getline(parts, part, ','); ++at) {
    const auto number = parse_number<uint32_t>(trimmed(part));
    if (at == size.size() || !number || *number == 0)
      fail("{} '{}' is no size, such as 256 or 16,16", flag, given);
    size[at] = *number;
  }
  return size;
}

replay::ReplayRequest request_of(const ReplayOptions& options) {
  const auto tolerance = options.tolerance.empty() ? 0.0 : parse_number<double>(options.tolerance);
  if (!tolerance || !(*tolerance >= 0 && *tolerance < 1e9))
    fail("--tolerance '{}' is no number, such as 1e-5", options.tolerance);
  if (!options.tolerance.empty() && options.type.empty())
    fail("--tolerance needs a type, such as --as f32");
  if (options.with.empty() && (!options.kernel.empty() || !options.compiler_flags.empty()))
    fail("--kernel and --nvcc are for --with");
  return {.capture = options.capture,
          .edit = {options.with, options.compiler_flags, options.kernel},
          .grid = parse_dimensions("--grid", options.grid),
          .block = parse_dimensions("--block", options.block),
          .shared_bytes = options.shared_bytes != UINT32_MAX ? std::optional(options.shared_bytes)
                                                             : std::nullopt,
          .timing = {options.caches == "cold" ? replay::Caches::kCold : replay::Caches::kWarm,
                     options.runs},
          .tolerance = {options.type, *tolerance},
          .limit = std::chrono::milliseconds(
              record::parse_seconds("--timeout", options.timeout, 0.001) / 1'000'000)};
}

int show_replay(const format::ReplayReport& report, bool as_json) {
  output::Sink sink;
  if (as_json)
    output::write_json_document(output::replay_notes(report), analysis::tables_of(report), sink);
  if (!as_json) output::write_replay(report, sink);
  sink.finish();
  const format::Replay& last = report.edited ? *report.edited : report.original;
  if (!last.has_run()) return kFaultedOrHung;
  return last.outcome == format::Outcome::kDiffers ? kResultsDiffer : 0;
}

int replay_here(const ReplayOptions& options, const replay::ReplayRequest& request) {
  if (!options.results.empty()) {
    format::ChunkWriter results(
        fmt::format("{}/{}{}", options.results, getpid(), format::kFileExtension));
    if (options.limiter) replay::run_limiter(request.capture, results);
    if (!options.limiter)
      replay::measure_gains(request.capture,
                            {request.limit, std::chrono::milliseconds(options.trial_ms)}, results);
    replay::leave_gpu(0);
  }
  if (environment_value(format::kProfileVariable).empty())
    replay::leave_gpu(show_replay(replay::replay_capture(request), options.json));
  try {
    replay::launch_for_recording(request);
  } catch (const replay::LaunchFailure& failure) {
    tell_user(fmt::format("the replay failed: {}.", failure.what()));
    replay::leave_gpu(kFaultedOrHung);
  }
  return 0;
}

int run_replay(const ReplayOptions& options) {
  const replay::ReplayRequest request = request_of(options);
  return replay::with_free_addresses([&] { return replay_here(options, request); });
}

}  // namespace

void add_replay(CommandLine& command_line) {
  Verb verb =
      command_line.add_verb("replay", "Run a captured launch, or an edited kernel on its data");
  ReplayOptions& options = verb.runs(run_replay);
  verb.text("CAPTURE", "", options.capture, "A file that `capture` wrote").required();
  verb.text("--with", "FILE", options.with,
            "An edited kernel: a .cu, .ptx or .cubin file, or a rebuilt program");
  verb.texts("--nvcc", "FLAG", options.compiler_flags,
             "Give this to nvcc for a .cu file, as in --nvcc=-Iinclude");
  verb.text("--kernel", "REGEX", options.kernel, "The kernel in that file, if it has another name");
  verb.text("--grid", "X,Y,Z", options.grid, "Launch the edited version with this grid");
  verb.text("--block", "X,Y,Z", options.block, "And with this block");
  verb.number("--shared", "BYTES", options.shared_bytes,
              "And with this much dynamic shared memory");
  verb.text("--as", "TYPE", options.type, "Say how far apart differing results are as this type")
      .one_of(replay::number_types());
  verb.text("--tolerance", "ERROR", options.tolerance,
            "Let results pass up to this relative error");
  verb.text("--caches", "warm|cold", options.caches, "With cold, L2 is emptied before each run")
      .one_of({"warm", "cold"});
  verb.number("--runs", "N", options.runs, "Time this many runs of each version", 1, 1'000'000);
  verb.text("--timeout", "SECONDS", options.timeout, "End a launch that takes longer");
  verb.flag("--json", options.json, "Print the notes and tables as JSON");
  verb.text("--results", "FOLDER", options.results, "").hidden();
  verb.number("--trials", "MS", options.trial_ms, "").hidden();
  verb.flag("--limiter", options.limiter, "").hidden();
  verb.footer(
      "The exit status is 3 if the results differ, and 4 if the kernel faults or hangs:\n"
      "  warpglass replay step.wgk\n"
      "  warpglass replay step.wgk --with step.cu --as f32 --tolerance 1e-5");
}

}  // namespace warpglass::cli
