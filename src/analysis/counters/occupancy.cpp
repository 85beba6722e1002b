#include "analysis/counters/occupancy.h"

#include <cmath>

#include "analysis/counters/configurations.h"

namespace warpglass::analysis {
namespace {

using binary::BlockNeeds;
using binary::Resource;

std::optional<uint32_t> whole_metric(const profile::MeasuredLaunch& launch, std::string_view name) {
  const auto value = launch.metrics.find(name);
  if (!value || *value < 0 || *value > INT32_MAX) return std::nullopt;
  return static_cast<uint32_t>(std::lround(*value));
}

// Nsight Compute's details page rounds to 10 bytes, which must not cost an allocation unit.
uint32_t shared_size(const profile::MeasuredLaunch& launch, std::string_view name) {
  const uint32_t bytes = whole_metric(launch, name).value_or(0);
  const uint32_t nearest = (bytes + 64) / 128 * 128;
  const bool rounded = bytes >= 1000 && bytes % 10 == 0 && bytes + 5 - nearest <= 10;
  return rounded ? nearest : bytes;
}

std::optional<binary::SmCapacity> capacity_of(const profile::MeasuredLaunch& launch) {
  if (const auto known = binary::sm_capacity(launch.arch)) return known;
  const auto attribute = [&](const std::string& name) {
    return whole_metric(launch, "device__attribute_max_" + name + "_per_multiprocessor")
        .value_or(0);
  };
  const binary::SmCapacity stated{launch.arch, attribute("threads") / 32, attribute("blocks"),
                                  std::min(attribute("shared_memory"), 1U << 20)};
  if (launch.arch < 70 || stated.warps == 0 || stated.blocks == 0) return std::nullopt;
  return stated;
}

template <typename Visit>
void for_each_occupancy(const profile::Measurements& measurements, Visit visit) {
  const Configurations configurations = merge_launches(measurements);
  for (const Configuration& configuration : configurations.list) {
    if (const auto value = launch_occupancy(configuration.mean)) visit(configuration, *value);
  }
}

struct CurveAxis {
  std::string_view name;
  uint32_t BlockNeeds::*need;
  uint32_t first, step, last;
};

void visit_curve(const Configuration& one, const LaunchOccupancy& found, const CurveAxis& axis,
                 const RowVisitor& visit) {
  const uint32_t own = found.needs.*axis.need;
  std::map<uint32_t, binary::Occupancy> points{{own, found.occupancy}};
  BlockNeeds needs = found.needs;
  for (uint32_t value = axis.first; value <= axis.last; value += axis.step) {
    needs.*axis.need = value;
    points.try_emplace(value, binary::occupancy(found.sm, needs));
  }
  for (auto at = points.begin(); at != points.end(); ++at) {
    const auto& [value, occupancy] = *at;
    const bool flat = at != points.begin() && std::next(at) != points.end() &&
                      std::prev(at)->second.warps == occupancy.warps &&
                      std::next(at)->second.warps == occupancy.warps;
    if (flat && value != own) continue;
    visit({one.mean.kernel, one.id, axis.name, value, occupancy.warps, occupancy.percent(),
           value == own});
  }
}

}  // namespace

std::optional<LaunchOccupancy> launch_occupancy(const profile::MeasuredLaunch& launch) {
  const auto sm = capacity_of(launch);
  const auto registers = whole_metric(launch, "launch__registers_per_thread");
  const uint32_t threads = whole_metric(launch, "launch__block_size")
                               .value_or(launch.block[0] * launch.block[1] * launch.block[2]);
  if (!sm || !registers || threads == 0) return std::nullopt;
  const BlockNeeds needs{threads, *registers,
                         shared_size(launch, "launch__shared_mem_per_block_static") +
                             shared_size(launch, "launch__shared_mem_per_block_dynamic"),
                         whole_metric(launch, "launch__barrier_count").value_or(0)};
  binary::SmCapacity carved = *sm;
  if (const uint32_t bytes = shared_size(launch, "launch__shared_mem_config_size")) {
    carved.shared_bytes = bytes;
  }
  binary::BlockLimits limits = binary::block_limits(carved, needs);
  size_t resource = 0;
  for (const char* name :
       {"launch__occupancy_limit_warps", "launch__occupancy_limit_blocks",
        "launch__occupancy_limit_registers", "launch__occupancy_limit_shared_mem",
        "launch__occupancy_limit_barriers"}) {
    if (const auto stated = whole_metric(launch, name)) limits[resource] = stated;
    ++resource;
  }
  return LaunchOccupancy{*sm, needs, binary::occupancy_within(*sm, threads, limits)};
}

Table occupancy_table(const profile::Measurements& measurements) {
  return {"occupancy",
          {"kernel",
           "id",
           "launches",
           "arch",
           "block_size",
           "registers",
           "shared_bytes",
           "blocks_per_sm",
           "warps_per_sm",
           "max_warps_per_sm",
           "theoretical_pct",
           "limiter",
           "limit_warps",
           "limit_blocks",
           "limit_registers",
           "limit_shared_memory",
           "limit_barriers",
           "best_block_size",
           "registers_for_more",
           "shared_bytes_for_more"},
          [&measurements](const RowVisitor& visit) {
            for_each_occupancy(
                measurements, [&](const Configuration& one, const LaunchOccupancy& found) {
                  const auto& [sm, needs, now] = found;
                  visit({one.mean.kernel,
                         one.id,
                         one.launches,
                         sm.sm,
                         needs.threads,
                         needs.registers,
                         needs.shared_bytes,
                         now.blocks,
                         now.warps,
                         now.most_warps,
                         now.percent(),
                         now.limiter_name(),
                         cell_of(now.limit(Resource::kWarps)),
                         cell_of(now.limit(Resource::kBlocks)),
                         cell_of(now.limit(Resource::kRegisters)),
                         cell_of(now.limit(Resource::kSharedMemory)),
                         cell_of(now.limit(Resource::kBarriers)),
                         binary::best_block_size(sm, needs),
                         cell_of(binary::registers_for_one_more_block(sm, needs)),
                         cell_of(binary::shared_bytes_for_one_more_block(sm, needs))});
                });
          }};
}

Table occupancy_curves_table(const profile::Measurements& measurements) {
  return {
      "occupancy_curves",
      {"kernel", "id", "varied", "value", "warps_per_sm", "theoretical_pct", "current"},
      [&measurements](const RowVisitor& visit) {
        for_each_occupancy(measurements, [&](const Configuration& one,
                                             const LaunchOccupancy& found) {
          const binary::SmCapacity& sm = found.sm;
          const uint32_t most_shared =
              sm.shared_bytes - std::min(sm.shared_bytes, sm.reserved_shared_bytes());
          for (const CurveAxis& axis :
               {CurveAxis{"registers", &BlockNeeds::registers, 1, 1,
                          binary::kMostRegistersInThread},
                CurveAxis{"block_size", &BlockNeeds::threads, 32, 32, binary::kMostThreadsInBlock},
                CurveAxis{"shared_bytes", &BlockNeeds::shared_bytes, 0, 128, most_shared}}) {
            visit_curve(one, found, axis, visit);
          }
        });
      }};
}

}  // namespace warpglass::analysis
