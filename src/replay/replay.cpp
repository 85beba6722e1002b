#include "replay/replay.h"

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "cuda/driver.h"
#include "replay/address_space.h"

namespace warpglass::replay {
namespace {

using namespace std::chrono_literals;

bool changes_launch(const ReplayRequest& request) {
  return !request.edit.file.empty() || request.grid || request.block || request.shared_bytes;
}

EditedCode code_of(const ReplayRequest& request, const format::capture::Capture& capture) {
  return request.edit.file.empty() ? EditedCode{.symbol = capture.launch.symbol}
                                   : find_edited_code(request.edit, capture);
}

Version load_edited(Stage& stage, const ReplayRequest& request, const EditedCode& code) {
  format::capture::Launch launch = stage.capture().launch;
  launch.symbol = code.symbol;
  launch.grid = request.grid.value_or(launch.grid);
  launch.block = request.block.value_or(launch.block);
  launch.shared_bytes = request.shared_bytes.value_or(launch.shared_bytes);
  return stage.load(code.is_ptx ? compile_ptx(code.image) : code.image, std::move(launch));
}

}  // namespace

format::capture::CaptureReader open_capture(const std::filesystem::path& path) {
  format::capture::CaptureReader file(path);
  if (!file.capture().refusal.empty())
    fail("{} holds no launch: {}", path.string(), file.capture().refusal);
  return file;
}

std::chrono::milliseconds limit_for(const format::capture::Capture& capture) {
  return capture.duration_ns != 0 ? 2s + std::chrono::milliseconds(capture.duration_ns / 50'000)
                                  : 10s;
}

format::ReplayReport replay_capture(const ReplayRequest& request) {
  const format::capture::CaptureReader file = open_capture(request.capture);
  const EditedCode code = code_of(request, file.capture());
  const DiscardedStdout kernels_output;
  Stage stage(file, request.limit != 0ms ? request.limit : limit_for(file.capture()));
  std::vector versions{stage.original()};
  if (changes_launch(request)) versions.push_back(load_edited(stage, request, code));
  OutputCheck check(stage, request.tolerance);
  format::ReplayReport report{cuda::describe_gpu(stage.device()).name, file.capture().gpu,
                              request.timing.caches == Caches::kCold,
                              check.check(stage.original())};
  if (!report.original.has_run()) return report;
  if (versions.size() > 1 && !report.edited.emplace(check.check(versions[1])).has_run())
    return report;
  try {
    const std::vector<format::RunTimes> times = time_versions(stage, versions, request.timing);
    report.original.times = times.front();
    if (!report.edited) return report;
    report.edited->times = times.back();
    if (report.original.changed_bytes == 0 && report.edited->outcome < format::Outcome::kDiffers)
      report.has_cleared_results = check.check_on_cleared_results(versions[1], *report.edited);
  } catch (const LaunchFailure& failure) {
    format::Replay& failed = report.edited ? *report.edited : report.original;
    failed.outcome = failure.outcome;
    failed.cause = fmt::format("in a later run {}", failure.what());
  }
  return report;
}

void launch_for_recording(const ReplayRequest& request) {
  constexpr int kMostSlowdown = 30;  // beyond the twenty times that the limit has anyway
  const format::capture::CaptureReader file = open_capture(request.capture);
  const EditedCode code = code_of(request, file.capture());
  Stage stage(file,
              request.limit != 0ms ? request.limit : kMostSlowdown * limit_for(file.capture()));
  const Version version = load_edited(stage, request, code);
  stage.use(version);
  for (uint32_t run = 0; run < std::max(request.timing.runs, 1U); ++run) {
    // What an edited kernel changes is not known.
    if (run != 0 && (changes_launch(request) || !file.capture().has_output)) stage.use(version);
    stage.run(request.timing.caches);
  }
}

int with_free_addresses(const std::function<int()>& work) {
  constexpr const char* kStartsVariable = "WARPGLASS_REPLAY_STARTS";
  constexpr int kMostStarts = 5;
  try {
    return work();
  } catch (const AddressTaken&) {
    const int starts = parse_number<int>(environment_value(kStartsVariable)).value_or(1);
    if (starts >= kMostStarts) throw;
    Command again{own_command(), {{kStartsVariable, std::to_string(starts + 1)}}};
    again.arguments.at(0) = program_path();
    return run_in_foreground(again, [] {}).code;
  }
}

void leave_gpu(int status) {
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace warpglass::replay
