#include "replay/trials.h"

#include <algorithm>

#include "binary/elf/device_code.h"
#include "binary/flow/kernel_abilities.h"
#include "cuda/driver.h"
#include "replay/occupancy.h"
#include "replay/timing.h"

namespace warpglass::replay {
namespace {

using instrument::limiter::Cost;

// It does the launch's work this many times over.
struct Changed {
  Version version;
  uint32_t copies = 1;
};

struct CostTrial {
  const char* name;
  std::vector<Cost> costs;
  bool fills_gpu = false;
};

// The later ones have causes that hide each other.
const std::vector<CostTrial>& cost_trials() {
  using enum Cost;
  static const std::vector<CostTrial> trials{
      {"no_bank_conflicts", {kBankConflicts}},
      {"no_atomics", {kAtomics}},
      {"no_barriers", {kBarriers}},
      {"math_only", {kDeviceMemory}},
      {"memory_only", {kArithmetic}},
      {"no_special_functions", {kSpecialFunctions}},
      {"no_doubles", {kDoubles}},
      {"no_local_memory", {kLocalMemory}},
      {"math_only_on_full_gpu", {kDeviceMemory}, true},
      {"no_bank_conflicts_or_barriers", {kBankConflicts, kBarriers}}};
  return trials;
}

// Empty if the program's executable has none for the kernel, or it would take long to compile.
Bytes ptx_in_program(const format::capture::Capture& capture) {
  constexpr size_t kMostPtxBytes = 400'000;
  Bytes found;
  if (std::error_code ignored; !std::filesystem::is_regular_file(capture.program, ignored))
    return found;
  binary::visit_device_code(capture.program, [&](const binary::DeviceCode& code) {
    if (code.form != binary::DeviceCode::Form::kPtx || code.sm > capture.arch) return;
    Bytes ptx = code.contents();
    if (ptx.size() <= kMostPtxBytes &&
        std::ranges::count(binary::ptx_kernels(ptx), capture.launch.symbol) != 0)
      found = std::move(ptx);
  });
  return found;
}

class TrialRunner {
 public:
  TrialRunner(Stage& stage, OutputCheck& check, std::chrono::steady_clock::time_point deadline,
              const std::function<void(const format::Trial&)>& take)
      : stage_(stage), check_(check), deadline_(deadline), take_(take) {}

  void try_code(instrument::limiter::CostRemover& code) {
    run("full_gpu", [&] { return on_full_gpu(stage_.original(), code); });
    for (const CostTrial& trial : cost_trials()) {
      run(trial.name, [&]() -> std::optional<Changed> {
        const std::optional<Bytes> cubin = code.without(trial.costs);
        if (!cubin) return std::nullopt;
        const Version version = stage_.load(*cubin, launch_);
        return trial.fills_gpu ? on_full_gpu(version, code) : Changed{version};
      });
    }
    if (launch_.block[0] != launch_.block[1] || launch_.block[0] == 1) return;
    run("swapped_indexes",
        [&] { return if_right(stage_.load(code.with_swapped_indexes(), launch_)); });
  }

  void try_occupancy() {
    if (launch_.blocks() <= resident_blocks()) return;
    Bytes ptx;
    for (const uint32_t cap : register_caps(stage_)) {
      run(fmt::format("registers_{}", cap), [&]() -> std::optional<Changed> {
        if (ptx.empty()) ptx = ptx_in_program(stage_.capture());
        if (ptx.empty()) return std::nullopt;
        Version capped = stage_.load(compile_ptx(ptx, cap), launch_);
        if (blocks_per_sm(capped) <= blocks_per_sm(stage_.original())) return std::nullopt;
        return if_right(std::move(capped));
      });
    }
    run("half_the_blocks", [&] {
      const std::optional<Version> version = with_fewer_blocks(stage_);
      return version ? std::optional(Changed{*version}) : std::nullopt;
    });
  }

 private:
  [[nodiscard]] uint64_t resident_blocks() const {
    return uint64_t{blocks_per_sm(stage_.original())} *
           cuda::describe_gpu(stage_.device()).sm_count;
  }

  // Runs copies of the grid at once, as if its work were cut into that many more blocks.
  [[nodiscard]] std::optional<Changed> on_full_gpu(
      Version version, const instrument::limiter::CostRemover& code) const {
    constexpr uint64_t kWavesWithLittleTail = 4;
    const uint64_t blocks = launch_.blocks();
    const uint64_t copies =
        2 * blocks <= resident_blocks() ? resident_blocks() / blocks : kWavesWithLittleTail;
    for (const unsigned dimension : {2, 1}) {
      if (blocks > kWavesWithLittleTail * resident_blocks() || launch_.grid[dimension] != 1 ||
          !code.repeats_along(dimension))
        continue;
      version.launch.grid[dimension] = copies;
      return Changed{std::move(version), static_cast<uint32_t>(copies)};
    }
    return std::nullopt;
  }

  std::optional<Changed> if_right(Version version) {
    const format::CheckedReplay result = check_.check(version);
    if (!result.has_run()) throw LaunchFailure(result.outcome, result.cause);
    if (result.outcome == format::Outcome::kDiffers) fail("its results differ");
    return Changed{std::move(version)};
  }

  void run(std::string name, const std::function<std::optional<Changed>()>& make) {
    constexpr std::chrono::milliseconds kTime{20};
    if (std::chrono::steady_clock::now() > deadline_) return;
    format::Trial trial{launch_.symbol, launch_.grid, launch_.block, std::move(name)};
    try {
      const std::optional<Changed> changed = make();
      if (!changed) return;
      const auto times =
          time_versions(stage_, {stage_.original(), changed->version}, {.time = kTime});
      trial.original_ns = times[0].median_ns;
      trial.changed_ns = std::max<uint64_t>(times[1].median_ns / changed->copies, 1);
    } catch (const LaunchFailure& failure) {
      trial.failure = failure.what();
      deadline_ = {};
    } catch (const Error& error) {
      trial.failure = error.what();
    }
    take_(trial);
  }

  Stage& stage_;
  const format::capture::Launch& launch_ = stage_.capture().launch;
  OutputCheck& check_;
  std::chrono::steady_clock::time_point deadline_;
  const std::function<void(const format::Trial&)>& take_;
};

}  // namespace

void run_trials(Stage& stage, OutputCheck& check, instrument::limiter::CostRemover* code,
                std::chrono::steady_clock::time_point deadline,
                const std::function<void(const format::Trial&)>& take) {
  // Blocks that wait for each other need the grid and the code as they are.
  const format::capture::Launch& launch = stage.capture().launch;
  if (binary::find_kernel_abilities(binary::Cubin(stage.file().cubin()))[launch.symbol].polls)
    return;
  TrialRunner runner(stage, check, deadline, take);
  runner.try_occupancy();
  if (code != nullptr) runner.try_code(*code);
}

}  // namespace warpglass::replay
