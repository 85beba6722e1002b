#include "analysis/counters/occupancy.h"

#include <cmath>

namespace warpglass::analysis {
namespace {

using binary::BlockNeeds;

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

}  // namespace warpglass::analysis
