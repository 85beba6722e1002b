#include "analysis/counters/occupancy.h"

#include <cuda_occupancy.h>

#include <random>

#include "analysis/source/helpers.h"
#include "analysis/tables.h"
#include "profile/profile.h"

namespace warpglass::test {
namespace {

using binary::BlockNeeds;
using binary::SmCapacity;

// Nothing if the toolkit is older than the GPU.
std::optional<uint32_t> blocks_by_toolkit(const SmCapacity& sm, const BlockNeeds& needs) {
  cudaOccDeviceProp device;
  device.computeMajor = sm.sm / 10;
  device.computeMinor = sm.sm % 10;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = 32 * sm.warps;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = 32;
  device.numSms = 1;
  device.sharedMemPerBlock = 48 * 1024;
  device.sharedMemPerMultiprocessor = sm.shared_bytes;
  device.reservedSharedMemPerBlock = sm.reserved_shared_bytes();
  device.sharedMemPerBlockOptin = sm.shared_bytes - sm.reserved_shared_bytes();
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = 1024;
  kernel.numRegs = needs.registers;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = needs.shared_bytes;
  kernel.numBlockBarriers = needs.barriers;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  const auto status = cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state,
                                                              needs.threads, needs.shared_bytes);
  if (status == CUDA_OCC_ERROR_UNKNOWN_DEVICE) return std::nullopt;
  EXPECT_EQ(status, CUDA_OCC_SUCCESS);
  return result.activeBlocksPerMultiprocessor;
}

TEST(Occupancy, AgreesWithTheToolkitsCalculator) {
  std::mt19937 random(4);
  const auto up_to = [&](uint32_t most) -> uint32_t { return (random() % most) >> random() % 4; };
  std::map<std::string_view, int> limiters;
  for (const SmCapacity& sm : binary::sm_capacities()) {
    for (int i = 0; i < 5000; ++i) {
      const BlockNeeds needs{1 + up_to(1100), up_to(256),
                             up_to(sm.shared_bytes + 2000) >> random() % 8, up_to(17)};
      const auto expected = blocks_by_toolkit(sm, needs);
      if (!expected) break;
      const binary::Occupancy found = binary::occupancy(sm, needs);
      ASSERT_EQ(found.blocks, *expected)
          << sm.sm << ": " << needs.threads << " threads, " << needs.registers << " registers, "
          << needs.shared_bytes << " bytes, " << needs.barriers << " barriers";
      ++limiters[found.limiter_name()];
    }
  }
  EXPECT_EQ(limiters.size(), 6U);
}

TEST(Occupancy, SaysHowFarANeedMustFall) {
  const SmCapacity h100 = *binary::sm_capacity(90);
  EXPECT_EQ(binary::registers_for_one_more_block(h100, {128, 176}), 168U);
  EXPECT_EQ(binary::registers_for_one_more_block(h100, {128, 176, 100'000}), std::nullopt);
  EXPECT_EQ(binary::shared_bytes_for_one_more_block(h100, {128, 32, 100'000}), 75U * 1024);
  EXPECT_EQ(binary::best_block_size(h100, {32, 32}), 64U);
  EXPECT_EQ(binary::best_block_size(h100, {256, 32}), 256U);
}

profile::MeasuredLaunch launch_with(const std::map<std::string, double>& metrics) {
  profile::MeasuredLaunch launch{.kernel = "k", .arch = 90, .block = {128, 2, 1}};
  auto names = std::make_shared<std::vector<std::string>>();
  for (const auto& [name, value] : metrics) {
    names->push_back("launch__" + name);
    launch.metrics.values.push_back(value);
  }
  launch.metrics.names = names;
  return launch;
}

TEST(Occupancy, OfALaunchFollowsItsCarveOut) {
  const auto blocks = [](const std::map<std::string, double>& metrics) {
    return analysis::launch_occupancy(launch_with(metrics))->occupancy.blocks;
  };
  EXPECT_FALSE(analysis::launch_occupancy(launch_with({})));
  EXPECT_EQ(blocks({{"registers_per_thread", 32}, {"shared_mem_per_block_dynamic", 31744}}), 7U);
  // As a details page rounds 7,168 and 32,768 bytes.
  EXPECT_EQ(blocks({{"registers_per_thread", 32},
                    {"shared_mem_per_block_static", 7170},
                    {"shared_mem_config_size", 32770}}),
            4U);
}

TEST(Occupancy, AgreesWithNsightCompute) {
  const profile::Profile ncu = profile::open_profile(kNcuRaw);
  ASSERT_EQ(ncu.measurements.launches.size(), 3U);
  for (const profile::MeasuredLaunch& stated : ncu.measurements.launches) {
    // Without its own limits, which would take precedence.
    std::map<std::string, double> facts;
    for (const std::string name :
         {"block_size", "registers_per_thread", "shared_mem_config_size"}) {
      facts[name] = stated.metrics.find("launch__" + name).value();
    }
    const binary::Occupancy found =
        analysis::launch_occupancy(launch_with(facts)).value().occupancy;
    EXPECT_EQ(found.percent(), stated.metrics.find("sm__maximum_warps_per_active_cycle_pct"));
    size_t resource = 0;
    for (const std::string name : {"warps", "blocks", "registers", "shared_mem"}) {
      EXPECT_EQ(found.limits[resource++], stated.metrics.find("launch__occupancy_limit_" + name));
    }
  }
}

TEST(Occupancy, CurvesPassThroughTheLaunchAndBothSidesOfEachStep) {
  analysis::Report report;
  report.profile.measurements.launches.assign(3, launch_with({{"registers_per_thread", 70}}));
  const std::vector<analysis::Table> tables = report_tables(report);
  Row row = row_with(rows_of(tables, "occupancy"), {{"launches", "3"}, {"limiter", "registers"}});
  EXPECT_EQ(row["theoretical_pct"], "37.5");
  EXPECT_EQ(row["registers_for_more"], "64");
  std::string curve;
  for (Row& point : rows_of(tables, "occupancy_curves")) {
    if (point["varied"] != "registers") continue;
    curve += point["value"] + (point["current"] == "true" ? "*" : "") + ":" +
             point["warps_per_sm"] + " ";
  }
  EXPECT_EQ(curve,
            "1:64 32:64 33:48 40:48 41:40 48:40 49:32 64:32 65:24 70*:24 80:24 81:16 128:16 129:8 "
            "255:8 ");
}

}  // namespace
}  // namespace warpglass::test
