#include "analysis/counters/rule_inputs.h"

#include "analysis/counters/occupancy.h"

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

}  // namespace

rules::Evaluation evaluate_launch(const rules::RuleSet& rules,
                                  const profile::MeasuredLaunch& launch,
                                  const SourcePage* samples) {
  Facts facts{{"launch__grid_size", size_of(launch.grid)},
              {"launch__block_size", size_of(launch.block)}};
  if (launch.from_ncu) facts.emplace_back("warpglass__from_ncu", 1);
  if (const auto occupancy = launch_occupancy(launch)) add_occupancy_facts(*occupancy, facts);
  return {rules, [&](std::string_view name) -> std::optional<double> {
            if (const auto measured = launch.metrics.find(name)) return measured;
            for (const auto& [fact, value] : facts) {
              if (fact == name) return value;
            }
            return samples != nullptr ? sampled_fact(*samples, name) : std::nullopt;
          }};
}

}  // namespace warpglass::analysis
