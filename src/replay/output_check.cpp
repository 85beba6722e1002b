#include "replay/output_check.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "binary/flow/kernel_abilities.h"
#include "cuda/driver.h"
#include "format/capture/arguments.h"
#include "replay/numeric_error.h"

namespace warpglass::replay {
namespace {

using format::Outcome;

constexpr int kMostStudiedRuns = 16;
constexpr std::chrono::milliseconds kLongestStudy{500};

}  // namespace

bool is_within_variation(Distance from_expected, Distance between_runs) {
  constexpr uint64_t kRoom = 4;
  constexpr uint64_t kBitsByChance = 16;
  return from_expected.words == 0 ||
         (between_runs.words != 0 &&
          from_expected.bits <= kRoom * between_runs.bits + kBitsByChance);
}

bool OutputCheck::is_explained(const std::vector<Distance>& distances) const {
  return std::ranges::equal(distances, variation_, is_within_variation);
}

// Cold caches change the order in which blocks end.
void OutputCheck::study_variation(std::vector<Distance>& closest, bool is_of_original) {
  ReplayMemory& memory = stage_.memory();
  if (!is_of_original) stage_.use(stage_.original());
  if (!is_of_original && first_output_.empty()) stage_.run();
  if (first_output_.empty()) first_output_ = memory.copy_of_now(stage_.aids());
  const auto deadline = std::chrono::steady_clock::now() + kLongestStudy;
  for (int run = 0; run < kMostStudiedRuns && !is_explained(closest); ++run) {
    stage_.run(run % 2 == 0 ? Caches::kCold : Caches::kWarm);
    stage_.note_changes();
    const auto farther = [](Distance one, Distance other) {
      return one.bits > other.bits ? one : other;
    };
    const auto nearer = [](Distance one, Distance other) {
      return one.bits < other.bits ? one : other;
    };
    std::ranges::transform(variation_, memory.distances_from(first_output_, stage_.aids()),
                           variation_.begin(), farther);
    if (is_of_original)
      std::ranges::transform(closest, memory.distances_from(expected_, stage_.aids()),
                             closest.begin(), nearer);
    if (std::chrono::steady_clock::now() > deadline) break;
  }
}

std::string OutputCheck::likely_cause(Outcome outcome) const {
  std::vector<std::string> doubts = stage_.capture().doubts;
  if (outcome == Outcome::kHung && binary::find_kernel_abilities(binary::Cubin(
                                       stage_.file().cubin()))[stage_.capture().launch.symbol]
                                       .polls) {
    return "It polls memory, so it may wait for another kernel or for the host";
  }
  if (!doubts.empty())
    return fmt::format("The likely cause is that {}", fmt::join(doubts, ", or that "));
  return outcome == Outcome::kDiffers ? "It may read the clock, or memory that was never set, or "
                                        "other work may have written its memory meanwhile"
                                      : "It may use a pointer that a capture cannot follow: a "
                                        "packed one, or the address of a "
                                        "separately compiled function that only a kernel has taken";
}

void OutputCheck::run_and_compare(const Version& version, format::CheckedReplay& result) {
  const format::capture::Capture& capture = stage_.capture();
  ReplayMemory& memory = stage_.memory();
  const bool is_original = &version == &stage_.original();
  stage_.use(version);
  stage_.run();
  result.changed_bytes = stage_.note_changes();
  if (is_original) {
    variation_.resize(capture.regions.size());
    expected_ = capture.has_output ? memory.after() : memory.copy_of_now(stage_.aids());
  }
  if (is_original && !capture.has_output) {
    result.outcome = Outcome::kUnchecked;
    result.cause = "the program could not be held up until the launch had ended";
    return;
  }
  compare(is_original, result);
}

void OutputCheck::compare(bool is_original, format::CheckedReplay& result) {
  const format::capture::Capture& capture = stage_.capture();
  ReplayMemory& memory = stage_.memory();
  std::vector<Distance> distances = memory.distances_from(expected_, stage_.aids());
  std::vector<size_t> differing;
  for (size_t index = 0; index < distances.size(); ++index) {
    if (distances[index].words == 0) continue;
    const format::capture::Region& region = capture.regions[differing.emplace_back(index)];
    auto& difference = result.differences.emplace_back(region_name(capture, region), region.address,
                                                       region.size, distances[index].words);
    if (tolerance_.type.empty()) continue;
    format::NumericError& error = difference.error.emplace();
    memory.visit_differences(index, expected_, stage_.aids(), [&](ByteView now, ByteView expected) {
      add_error(tolerance_.type, now, expected, error);
    });
  }
  result.outcome = Outcome::kEqual;
  if (!differing.empty()) study_variation(distances, is_original);
  for (size_t at = 0; at < differing.size(); ++at) {
    format::RegionDifference& difference = result.differences[at];
    difference.varying_words = variation_[differing[at]].words;
    difference.is_within_variation =
        is_within_variation(distances[differing[at]], variation_[differing[at]]);
    const bool is_close = difference.error && difference.error->relative() <= tolerance_.relative;
    result.outcome = std::max(result.outcome, difference.is_within_variation ? Outcome::kVaries
                                              : is_close                     ? Outcome::kClose
                                                                             : Outcome::kDiffers);
  }
  if (result.outcome != Outcome::kDiffers) return;
  result.cause = "its output differs from the program's";
  if (is_original) expected_ = first_output_;
}

format::CheckedReplay OutputCheck::check(const Version& version) {
  const format::capture::Launch& launch = version.launch;
  format::CheckedReplay result{{.symbol = launch.symbol,
                                .grid = launch.grid,
                                .block = launch.block,
                                .program_ns = stage_.capture().duration_ns,
                                .memory_bytes = stage_.capture().memory_bytes()}};
  result.registers = cuda::function_attribute(version.function, CU_FUNC_ATTRIBUTE_NUM_REGS);
  for (const format::capture::Region& region : stage_.capture().regions)
    result.managed_bytes +=
        region.kind == format::capture::Region::Kind::kManaged ? region.size : 0;
  try {
    run_and_compare(version, result);
  } catch (const LaunchFailure& failure) {
    result.outcome = failure.outcome;
    result.cause = failure.what();
  }
  if (&version == &stage_.original() && result.outcome >= Outcome::kDiffers)
    result.cause += ". " + likely_cause(result.outcome);
  return result;
}

bool OutputCheck::check_on_cleared_results(const Version& version, format::CheckedReplay& result) {
  bool has_results = false;
  bool runs_original = true;
  try {
    for (const format::capture::Stretch& stretch : writable_stretches(stage_.capture())) {
      runs_original = true;
      stage_.use(stage_.original(), stretch);
      const uint64_t cleared_bytes = stage_.note_changes();
      stage_.run();
      if (stage_.note_changes() >= cleared_bytes) continue;
      has_results = true;
      expected_ = stage_.memory().copy_of_now(stage_.aids());
      runs_original = false;
      stage_.use(version, stretch);
      stage_.run();
      format::CheckedReplay again;
      compare(false, again);
      if (again.outcome != Outcome::kDiffers) continue;
      result.outcome = again.outcome;
      result.differences = again.differences;
      result.cause = "its output differs from the original's once earlier results are cleared";
      break;
    }
  } catch (const LaunchFailure& failure) {
    // The original fails if the array held pointers, for example.
    if (runs_original) return false;
    result.outcome = failure.outcome;
    result.cause = fmt::format("once earlier results were cleared {}", failure.what());
  }
  return has_results;
}

}  // namespace warpglass::replay
