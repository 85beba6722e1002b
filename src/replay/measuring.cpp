#include "replay/measuring.h"

#include <future>

#include "cuda/driver.h"
#include "format/limiter/limiter_records.h"
#include "instrument/experiments/versions.h"
#include "replay/address_space.h"
#include "replay/occupancy.h"
#include "replay/replay.h"
#include "replay/trials.h"

namespace warpglass::replay {
namespace {

using namespace std::chrono_literals;
using format::ChunkType;
using instrument::limiter::CostRemover;

std::unique_ptr<CostRemover> analysed(const format::capture::CaptureReader& file) {
  try {
    return std::make_unique<CostRemover>(file.cubin(), file.capture().launch.symbol);
  } catch (const Error&) {
    return nullptr;  // the gains will be estimates
  }
}

void time_limiter_versions(const format::capture::CaptureReader& file, format::LimiterRun& run) {
  const auto versions = instrument::limiter::make_versions(file.cubin(), run.symbol);
  Stage stage(file, limit_for(file.capture()));
  std::vector loaded{stage.original()};
  for (const auto* version : {&versions.memory_only, &versions.math_only, &versions.common})
    loaded.push_back(stage.load(version->cubin, file.capture().launch));
  const std::vector<format::RunTimes> times = time_versions(stage, loaded, {.time = 100ms});
  run.registers = cuda::function_attribute(loaded[0].function, CU_FUNC_ATTRIBUTE_NUM_REGS);
  run.blocks_per_sm = blocks_per_sm(loaded[0]);
  run.instructions = versions.instructions;
  run.dropped_for_memory = versions.memory_only.dropped_instructions;
  run.dropped_for_math = versions.math_only.dropped_instructions;
  run.full_ns = times[0].median_ns;
  run.memory_only_ns = times[1].median_ns;
  run.math_only_ns = times[2].median_ns;
  run.common_ns = times[3].median_ns;
}

}  // namespace

void measure_gains(const std::filesystem::path& capture, const MeasuringPlan& plan,
                   format::ChunkWriter& results) {
  const format::capture::CaptureReader file(capture);
  const format::capture::Launch& launch = file.capture().launch;
  // nvdisasm works while the GPU is set up.
  auto analysis = std::async(plan.for_trials != 0ms ? std::launch::async : std::launch::deferred,
                             analysed, std::cref(file));
  format::Replay replay{launch.symbol, launch.grid, launch.block};
  std::optional<Stage> stage;
  std::optional<OutputCheck> check;
  try {
    stage.emplace(file, plan.limit != 0ms ? plan.limit : limit_for(file.capture()));
    replay = check.emplace(*stage, Tolerance{}).check(stage->original());
    if (replay.has_run())
      replay.times = time_versions(*stage, {stage->original()}, {.time = 40ms})[0];
  } catch (const AddressTaken&) {
    throw;
  } catch (const Error& error) {
    replay.outcome = format::Outcome::kRefused;
    replay.cause = error.what();
  }
  results.write(ChunkType::kReplay, encode(replay));
  if (!replay.has_run() || plan.for_trials == 0ms) return;
  const auto deadline = std::chrono::steady_clock::now() + plan.for_trials;
  const std::unique_ptr<CostRemover> code = analysis.get();
  if (code)
    results.write(ChunkType::kCodeFacts, encode(format::CodeFacts{launch.symbol, code->facts()}));
  run_trials(*stage, *check, code.get(), deadline,
             [&](const format::Trial& trial) { results.write(ChunkType::kTrial, encode(trial)); });
}

void run_limiter(const std::filesystem::path& capture, format::ChunkWriter& results) {
  const format::capture::CaptureReader file(capture);
  const format::capture::Launch& launch = file.capture().launch;
  format::LimiterRun run{launch.symbol, file.capture().number, launch.grid, launch.block};
  try {
    time_limiter_versions(file, run);
  } catch (const AddressTaken&) {
    throw;
  } catch (const Error& error) {
    run.declined = error.what();
  }
  results.write(ChunkType::kLimiter, encode(run));
}

}  // namespace warpglass::replay
