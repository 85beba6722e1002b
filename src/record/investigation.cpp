#include "record/investigation.h"

#include "analysis/kernel_labels.h"
#include "base/error.h"
#include "base/files.h"
#include "base/names.h"
#include "binary/flow/code_map.h"
#include "binary/sass/instruction_kind.h"
#include "binary/sass/nvdisasm.h"
#include "replay/replay.h"

namespace warpglass::record {
namespace {

using format::Task;

// How often each measurement runs a launch, in its own lengths. Starting the processes takes the
// rest of a kernel's budget.
constexpr double kRunningPart = 0.5;
constexpr uint64_t kRunsForAllCounters = 30;
constexpr uint64_t kRunsForCalls = 12;
constexpr uint64_t kRunsForSamples = 5;
constexpr uint64_t kRunsForCheck = 3;

bool fits(uint64_t runs, uint64_t launch_ns, uint32_t budget_s) {
  return runs * launch_ns <= kRunningPart * budget_s * 1e9;
}

// A kernel may write what no replay can, such as the time, and still do the same work.
bool stands_for_launch(const format::Replay& replay) {
  constexpr double kTolerance = 0.2;
  constexpr double kSlackNs = 5000;
  const double gap_ns = std::abs(1.0 * replay.times.median_ns - 1.0 * replay.program_ns);
  return replay.outcome < format::Outcome::kDiffers ||
         (replay.outcome == format::Outcome::kDiffers &&
          gap_ns <= kTolerance * replay.program_ns + kSlackNs);
}

// Tracing all blocks of a long or wide launch takes long, and shows no more.
uint32_t block_sampling_for(const format::capture::Launch& launch, uint64_t ns) {
  constexpr uint64_t kLongestTracedNs = 25'000'000;
  constexpr uint64_t kMostTracedThreads = 1 << 19;
  constexpr uint64_t kFewestTracedBlocks = 128;
  const uint64_t wanted =
      std::max(ns / kLongestTracedNs, launch.blocks() * launch.threads() / kMostTracedThreads);
  // An odd step meets all columns of a grid whose width is a power of two.
  return static_cast<uint32_t>(
             std::max<uint64_t>(std::min(wanted, launch.blocks() / kFewestTracedBlocks), 1) - 1) |
         1;
}

Waiting waiting_in(const std::filesystem::path& capture_file) {
  const format::capture::CaptureReader file(capture_file);
  const binary::CodeMap map = map_code(binary::Cubin(file.cubin()));
  Waiting waiting = Waiting::kNone;
  for (const binary::CodeSection& section : map.sections) {
    if (map.functions[section.first_function].symbol != file.capture().launch.symbol) continue;
    for (const binary::Instruction instruction : section.instructions) {
      if (serves_async_copies(instruction)) return Waiting::kForCopies;
      if (kind_of(instruction) == binary::InstructionKind::kBarrier) waiting = Waiting::kAtBarriers;
    }
  }
  return waiting;
}

// What the runs for counters have put into a profile, of one kernel or, without a name, of any.
struct CountersSeen {
  bool are_unavailable = false;
  bool have_kernel = false;
  bool has_idle_lanes = true;  // or that is not known
};

CountersSeen counters_seen(const std::filesystem::path& path, const std::string& kernel) {
  constexpr double kFewestLanesOfFullWarps = 26;
  const profile::Profile profile = profile::open_profile(path, profile::SourceLines::kSkip);
  CountersSeen seen;
  for (const auto& process : profile.processes) {
    seen.are_unavailable |=
        std::ranges::count(process.losses, format::Loss::Kind::kCountersUnavailable,
                           &format::Loss::kind) != 0;
  }
  for (const profile::MeasuredLaunch& launch : profile.measurements.launches) {
    const auto lanes = launch.metrics.find("smsp__thread_inst_executed_per_inst_executed.ratio");
    if (!kernel.empty() && launch.kernel != kernel) continue;
    seen.have_kernel = true;
    if (!kernel.empty() && lanes) seen.has_idle_lanes = *lanes < kFewestLanesOfFullWarps;
  }
  return seen;
}

}  // namespace

Investigation::Investigation(const ExplainOptions& options, const format::ProfileFolder& folder)
    : options_(options),
      folder_(folder),
      runs_(options.command, folder, options.is_for_caller),
      results_(folder.path()) {}

format::Settings Investigation::settings_for(Task task, const RecordOptions& options) const {
  format::Settings settings = plan_recording(options).settings;
  settings.profile = folder_.path();
  settings.task = task;
  return settings;
}

ExitStatus Investigation::of_program() {
  // A kernel that waits for the program is longer in the timeline by as much.
  constexpr uint32_t kPatienceMs = 1;
  const CaptureFolder captures;
  format::Settings settings = settings_for(Task::kTimeline, options_);
  settings.capture =
      captures.request(format::CaptureRequest::Choice::kLeading, options_.capture_mib);
  settings.capture.patience_ms = kPatienceMs;
  settings.timeline.python = true;
  if (!runs_.run(settings)) return runs_.status();
  if (runs_.status().interruption != 0)
    tell_user("no kernel is replayed, since `explain` was interrupted.");

  const std::vector<FoundCapture> found = captures.captures();
  wanted_ = wanted_kernels(settings.selection, found);
  const analysis::Report timeline(folder_.path());
  std::vector<LeadingCapture> leading = captures_of_leaders(timeline, wanted_, found);
  std::set<std::string> unmeasured;
  for (LeadingCapture& each : leading) {
    if (each.capture.process.pid == 0)
      each.capture.process = timeline.profile.processes.at(0).description;
    if (!look_at(each)) unmeasured.insert(each.kernel);
  }
  results_.finish();
  if (!options_.kept_captures.empty()) keep(leading);
  if (options_.may_rerun) rerun_for(timeline, unmeasured);
  return runs_.status();
}

ExitStatus Investigation::of_capture(const std::filesystem::path& file) {
  const format::capture::Capture capture = replay::open_capture(file).capture();
  const bool is_measured =
      look_at({{file, capture}, demangle(capture.launch.symbol), capture.duration_ns});
  results_.finish();
  return {.code = is_measured ? 0 : 1, .interruption = runs_.status().interruption};
}

format::Replay Investigation::check_and_try_cures(const LeadingCapture& leading) {
  constexpr uint32_t kTrialMsInSecond = 200;
  const format::capture::Capture& capture = leading.capture;
  format::Replay replay{capture.launch.symbol,     capture.launch.grid, capture.launch.block,
                        format::Outcome::kRefused, capture.refusal,     capture.duration_ns};
  replay.memory_bytes = capture.memory_bytes();
  if (runs_.status().interruption != 0) replay.cause = "`explain` was interrupted";
  ReplayResults::Chunks chunks;
  if (replay.cause.empty() && !fits(kRunsForCheck, capture.duration_ns, options_.budget_s)) {
    replay.outcome = format::Outcome::kUnchecked;
    replay.cause = "it takes too long to run more than once within --budget";
  } else if (replay.cause.empty()) {
    // Nobody can change a library's kernel, so nothing is tried on it.
    const uint32_t trial_ms =
        is_library_kernel(leading.kernel) ? 0 : kTrialMsInSecond * options_.budget_s;
    std::vector<std::string> flags{"--trials", std::to_string(trial_ms)};
    if (!capture.has_output && leading.longest_ns != 0)
      flags.insert(flags.end(),
                   {"--timeout", fmt::format("{:.3f}", 0.5 + 3e-9 * leading.longest_ns)});
    ExitStatus status;
    chunks = ReplayResults::measure(leading.path, flags, status, replay.cause);
    runs_.note_interruption(status);
  }
  if (chunks.empty()) chunks.emplace_back(format::ChunkType::kReplay, encode(replay));
  results_.add(capture.process, chunks);
  return format::decode_replay(chunks[0].second);
}

bool Investigation::look_at(const LeadingCapture& leading) {
  const format::Replay replay = check_and_try_cures(leading);
  if (!stands_for_launch(replay)) return false;
  const uint64_t ns = replay.times.runs != 0 ? replay.times.median_ns : replay.program_ns;
  RecordOptions options{.command = {program_path(), "replay", absolute(leading.path)}};
  options.sample_blocks = block_sampling_for(leading.capture.launch, ns);
  measure(
      [&](Task task, const RecordOptions& wanted) {
        if (runs_.status().interruption != 0) return false;
        const DiscardedStdout kernels_output;
        format::Settings settings = settings_for(task, wanted);
        settings.kernels_end_alone = replay.times.runs != 0;
        runs_.note_interruption(run_recorded(wanted.command, settings, folder_));
        return true;
      },
      options, leading.kernel, ns,
      binary::find_nvdisasm() ? waiting_in(leading.path) : Waiting::kNone);
  return true;
}

void Investigation::measure(const Recorder& record, RecordOptions options,
                            const std::string& kernel, uint64_t launch_ns, Waiting waiting) {
  const auto has_time_for = [&](uint64_t runs) { return fits(runs, launch_ns, options_.budget_s); };
  RecordOptions trace = options;
  options.sample_blocks = 1;
  CountersSeen seen;
  if (has_counters_) {
    RecordOptions counters = options;
    counters.counters = has_time_for(kRunsForAllCounters) ? "full" : "verdict";
    if (!record(Task::kCounters, counters)) return;
    seen = counters_seen(folder_.path(), kernel);
    has_counters_ = !seen.are_unavailable;
  }
  // The rest tells where in a kernel to make a change.
  if (is_library_kernel(kernel) || !has_time_for(kRunsForSamples)) return;
  const bool wants_calls = seen.has_idle_lanes || options_.budget_s > ExplainOptions().budget_s;
  trace.phases =
      waiting == Waiting::kForCopies || (waiting == Waiting::kAtBarriers && !wants_calls);
  trace.needs_inlined = !trace.phases;
  if (!trace.phases) trace.calls = "light";
  if ((wants_calls || trace.phases) && has_time_for(kRunsForCalls) && !record(Task::kCalls, trace))
    return;
  if (seen.have_kernel) {
    record(Task::kSamples, options);
    return;
  }
  options.probes = {"coalescing", "bank-conflicts", "divergence"};
  try {
    if (has_probes_) record(Task::kProbes, options);
  } catch (const Error& error) {  // there is no NVRTC or no nvdisasm
    tell_user(fmt::format("no probes are run in place of the counters: {}", error.what()));
    has_probes_ = false;
  }
}

void Investigation::rerun_for(const analysis::Report& timeline,
                              const std::set<std::string>& kernels) {
  const auto is_wanted = [&](const std::string& name) { return kernels.contains(name); };
  for (const analysis::Focus& focus : analysis::choose_focuses(timeline, is_wanted)) {
    RecordOptions options = options_;
    options.kernel = focus.kernel;
    options.launch_skip = focus.launch_skip;
    options.launch_count = focus.launch_count;
    if (!runs_.why_stopped().empty()) break;
    measure([&](Task task,
                const RecordOptions& wanted) { return runs_.run(settings_for(task, wanted)); },
            options, "", 0, Waiting::kNone);
  }
}

void Investigation::keep(const std::vector<LeadingCapture>& leading) const {
  try {
    std::filesystem::create_directories(options_.kept_captures);
    for (size_t at = 0; at < leading.size(); ++at) {
      if (leading[at].path.empty()) continue;
      const auto name =
          std::filesystem::path(options_.kept_captures) / fmt::format("kernel-{}.wgk", at + 1);
      move_capture(leading[at].path, name);
      tell_user(fmt::format("The capture of {} is {}.",
                            analysis::short_name(leading[at].kernel, 60), name.string()));
    }
  } catch (const std::exception& error) {  // the profile is still worth having
    tell_user(error.what());
  }
}

}  // namespace warpglass::record
