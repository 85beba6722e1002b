#include "analysis/counters/rule_inputs.h"

#include "analysis/counters/occupancy.h"
#include "analysis/numbers.h"
#include "base/names.h"

namespace warpglass::analysis {
namespace {

using Facts = std::vector<std::pair<std::string_view, std::optional<double>>>;

std::optional<double> size_of(const std::array<uint32_t, 3>& dimensions) {
  const double size = 1.0 * dimensions[0] * dimensions[1] * dimensions[2];
  return size > 0 ? std::optional(size) : std::nullopt;
}

void add_occupancy_facts(const LaunchOccupancy& launch, Facts& facts) {
  using binary::Resource;
  const auto& [sm, needs, occupancy] = launch;
  const auto percent_with = [&launch](uint32_t binary::BlockNeeds::*need, uint32_t amount) {
    binary::BlockNeeds changed = launch.needs;
    changed.*need = amount;
    return binary::occupancy(launch.sm, changed).percent();
  };
  facts.insert(facts.end(),
               {{"sm__maximum_warps_per_active_cycle_pct", occupancy.percent()},
                {"device__attribute_max_warps_per_multiprocessor", occupancy.most_warps},
                {"launch__occupancy_limit_warps", occupancy.limit(Resource::kWarps)},
                {"launch__occupancy_limit_blocks", occupancy.limit(Resource::kBlocks)},
                {"launch__occupancy_limit_registers", occupancy.limit(Resource::kRegisters)},
                {"launch__occupancy_limit_shared_mem", occupancy.limit(Resource::kSharedMemory)},
                {"warpglass__blocks_per_sm", occupancy.blocks}});
  if (occupancy.warps == occupancy.most_warps) return;
  const uint32_t best_size = binary::best_block_size(sm, needs);
  facts.insert(
      facts.end(),
      {{"warpglass__registers_for_one_more_block", binary::registers_for_one_more_block(sm, needs)},
       {"warpglass__shared_bytes_for_one_more_block",
        binary::shared_bytes_for_one_more_block(sm, needs)},
       {"warpglass__best_block_size", best_size},
       {"warpglass__occupancy_at_best_block_size",
        percent_with(&binary::BlockNeeds::threads, best_size)},
       {"warpglass__occupancy_at_32_registers", percent_with(&binary::BlockNeeds::registers, 32)},
       {"warpglass__occupancy_without_shared",
        percent_with(&binary::BlockNeeds::shared_bytes, 0)}});
}

// By Nsight Compute's names.
std::optional<double> sampled_fact(const SourcePage& page, std::string_view name) {
  constexpr std::string_view kStalled = "smsp__pcsamp_warps_issue_stalled_";
  if (name == "smsp__pcsamp_sample_count") return page.total.samples;
  if (name == "warpglass__sampled_launches") return page.launches;
  if (!name.starts_with(kStalled)) return std::nullopt;
  std::string_view reason = name.substr(kStalled.size());
  if (reason == "no_instructions") reason.remove_suffix(1);
  if (kSampledStalls[sampled_stall_index(reason)] != reason) return std::nullopt;
  return page.total.stall(reason);
}

std::optional<double> replayed_fact(const profile::Replays::Launch& replay, std::string_view name) {
  constexpr std::string_view kTrial = "warpglass__trial_";
  constexpr std::string_view kCode = "warpglass__code_";
  if (name == "warpglass__reachable_bytes") return replay.memory_bytes;
  if (name == "warpglass__changed_bytes" && replay.times.runs != 0) return replay.changed_bytes;
  if (name.starts_with(kCode)) {
    const auto fact = replay.code_facts.find(std::string(name.substr(kCode.size())));
    if (fact != replay.code_facts.end()) return fact->second;
  }
  // Of trials that differ only in a number, such as registers_64 and registers_80, the best counts.
  std::optional<double> best;
  for (const format::Trial& trial : replay.trials) {
    const std::string_view kind =
        std::string_view(trial.name).substr(0, trial.name.find_last_not_of("0123456789_") + 1);
    if (trial.failure.empty() && name.starts_with(kTrial) && name.substr(kTrial.size()) == kind)
      best = std::max(best, ratio(trial.original_ns, trial.changed_ns));
  }
  return best;
}

// Its name is that of a Python function, with no signature.
bool is_triton_kernel(std::string_view kernel, const SourcePage* samples) {
  const auto is_python = [](const SourceTotal& file) {
    return file.place.source.file.ends_with(".py");
  };
  return kernel.find('(') == std::string_view::npos &&
         (kernel.starts_with("triton_") ||
          (samples != nullptr && std::ranges::any_of(samples->files, is_python)));
}

}  // namespace

rules::Evaluation evaluate_launch(const rules::RuleSet& rules,
                                  const profile::MeasuredLaunch& launch, const SourcePage* samples,
                                  const profile::Replays::Launch* replay) {
  Facts facts{{"launch__grid_size", size_of(launch.grid)},
              {"launch__block_size", size_of(launch.block)}};
  if (launch.from_ncu) facts.emplace_back("warpglass__from_ncu", 1);
  facts.emplace_back("warpglass__is_library", is_library_kernel(launch.kernel));
  facts.emplace_back("warpglass__is_triton", is_triton_kernel(launch.kernel, samples));
  if (const auto occupancy = launch_occupancy(launch)) add_occupancy_facts(*occupancy, facts);
  return {rules, [&](std::string_view name) -> std::optional<double> {
            if (const auto measured = launch.metrics.find(name)) return measured;
            for (const auto& [fact, value] : facts) {
              if (fact == name) return value;
            }
            if (const auto fact = replay != nullptr ? replayed_fact(*replay, name) : std::nullopt)
              return fact;
            return samples != nullptr ? sampled_fact(*samples, name) : std::nullopt;
          }};
}

}  // namespace warpglass::analysis
