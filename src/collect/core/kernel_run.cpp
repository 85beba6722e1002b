#include "collect/core/kernel_run.h"

#include <algorithm>
#include <span>

#include "cuda/driver.h"

namespace warpglass::collect {

KernelRun describe_launch(const LaunchCall& launch, std::string symbol) {
  const auto attribute = [&](CUfunction_attribute which) {
    int value = 0;
    CUdevice device = 0;
    const cuda::Driver& cuda = cuda::driver();
    const bool known =
        cuda.cuFuncGetAttribute(&value, which, launch.function) == CUDA_SUCCESS ||
        (cuda.cuCtxGetDevice(&device) == CUDA_SUCCESS &&
         cuda.cuKernelGetAttribute(&value, which, reinterpret_cast<CUkernel>(launch.function),
                                   device) == CUDA_SUCCESS);
    return known ? value : kUnknownFact;
  };
  constexpr double kFewestRegisters = 16;  // that a launch is given
  const CUlaunchConfig& shape = launch.config;
  KernelRun run{.symbol = std::move(symbol),
                .grid = {shape.gridDimX, shape.gridDimY, shape.gridDimZ},
                .block = {shape.blockDimX, shape.blockDimY, shape.blockDimZ},
                .cluster_size = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH) *
                                attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT) *
                                attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH),
                .registers = std::max(attribute(CU_FUNC_ATTRIBUTE_NUM_REGS), kFewestRegisters),
                .static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                .dynamic_shared_bytes = 1.0 * shape.sharedMemBytes};
  for (const CUlaunchAttribute& each : std::span(shape.attrs, shape.numAttrs)) {
    if (each.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) continue;
    const auto& cluster = each.value.clusterDim;
    run.cluster_size = 1.0 * cluster.x * cluster.y * cluster.z;
  }
  return run;
}

Facts device_facts(CUdevice device) {
  Facts facts;
  const auto add = [&](const char* name, CUdevice_attribute attribute) {
    return facts[std::string("device__attribute_") + name] =
               cuda::device_attribute(device, attribute);
  };
#define ATTRIBUTE(name) CU_DEVICE_ATTRIBUTE_##name
  add("clock_rate", ATTRIBUTE(CLOCK_RATE));
  add("memory_clock_rate", ATTRIBUTE(MEMORY_CLOCK_RATE));
  add("compute_capability_major", ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR));
  add("compute_capability_minor", ATTRIBUTE(COMPUTE_CAPABILITY_MINOR));
  add("global_memory_bus_width", ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH));
  add("l2_cache_size", ATTRIBUTE(L2_CACHE_SIZE));
  add("max_blocks_per_multiprocessor", ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR));
  add("max_registers_per_block", ATTRIBUTE(MAX_REGISTERS_PER_BLOCK));
  add("max_registers_per_multiprocessor", ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR));
  add("max_shared_memory_per_block_optin", ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
  add("max_shared_memory_per_multiprocessor", ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR));
  add("max_threads_per_block", ATTRIBUTE(MAX_THREADS_PER_BLOCK));
  const double threads =
      add("max_threads_per_multiprocessor", ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR));
  const double warp = add("warp_size", ATTRIBUTE(WARP_SIZE));
  const double sms = add("multiprocessor_count", ATTRIBUTE(MULTIPROCESSOR_COUNT));
  const double reserved =
      add("reserved_shared_memory_per_block", ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK));
#undef ATTRIBUTE
  facts["device__attribute_max_warps_per_multiprocessor"] = threads / warp;
  facts["launch__sm_count"] = sms;
  facts["launch__shared_mem_per_block_driver"] = reserved;
  return facts;
}

Facts launch_facts(const KernelRun& run, Facts device) {
  const double blocks = 1.0 * run.grid[0] * run.grid[1] * run.grid[2];
  const double threads = 1.0 * run.block[0] * run.block[1] * run.block[2];
  const double shared = run.static_shared_bytes + run.dynamic_shared_bytes +
                        device["launch__shared_mem_per_block_driver"];
  device.insert({{"launch__grid_size", blocks},
                 {"launch__block_size", threads},
                 {"launch__thread_count", blocks * threads},
                 {"launch__cluster_size", run.cluster_size},
                 {"launch__registers_per_thread", run.registers},
                 {"launch__shared_mem_per_block", shared},
                 {"launch__shared_mem_per_block_static", run.static_shared_bytes},
                 {"launch__shared_mem_per_block_dynamic", run.dynamic_shared_bytes},
                 {"launch__shared_mem_config_size", run.configured_shared_bytes}});
  return device;
}

}  // namespace warpglass::collect
