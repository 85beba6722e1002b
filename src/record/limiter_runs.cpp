#include "record/limiter_runs.h"

#include "base/error.h"
#include "base/progress.h"
#include "format/limiter/limiter_records.h"
#include "record/replay_results.h"

namespace warpglass::record {

bool run_for_limiter(ProgramRuns& runs, format::Settings settings, uint32_t most_mib) {
  using Choice = format::CaptureRequest::Choice;
  const CaptureFolder folder;
  settings.capture = folder.request(
      settings.selection.launch_count != 0 ? Choice::kEach : Choice::kEachShape, most_mib);
  settings.capture.patience_ms = 0;  // it has no use for a launch's output
  const bool may_go_on = runs.run(settings);
  ReplayResults results(settings.profile);
  const std::vector<FoundCapture> captures = folder.captures();
  Progress progress;
  for (size_t done = 0; done < captures.size(); ++done) {
    const auto& [path, capture] = captures[done];
    progress.show(
        fmt::format("the limiter experiment, on launch {} of {}", done + 1, captures.size()));
    format::LimiterRun declined{
        capture.launch.symbol, capture.number, capture.launch.grid, capture.launch.block,
        runs.status().interruption != 0 ? "the recording was interrupted" : capture.refusal};
    ReplayResults::Chunks chunks;
    if (declined.declined.empty()) {
      ExitStatus status;
      chunks = ReplayResults::measure(path, {"--limiter"}, status, declined.declined);
      runs.note_interruption(status);
    }
    if (chunks.empty()) chunks.emplace_back(format::ChunkType::kLimiter, encode(declined));
    results.add(capture.process, chunks);
  }
  results.finish();
  return may_go_on;
}

}  // namespace warpglass::record
