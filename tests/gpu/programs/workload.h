#pragma once

namespace gpu_test {

// A kernel `void(unsigned* results, unsigned argument)` that stores one result for each thread, and
// the host's way of computing the same result with the same calls.
struct Workload {
  const char* name;
  const void* kernel;
  unsigned (*run_thread)(unsigned thread, unsigned argument);
};

// kernels.cu
extern const Workload kDirect, kRepeated, kTwoSites, kRecursive, kFunctionPointers, kVirtualCalls,
    kJumpTable, kEarlyExits;
extern const int kFirstSiteLine, kSecondSiteLine;

// driver_call_kernels.cu
extern const Workload kPrinting, kAllocating, kAsserting;

// occupancy_kernels.cu
extern const Workload kMostRegisters, kTwoFullBlocks, kOneFullBlock, kGridSync, kClusterSync;

// register_trade_kernel.cu
extern const Workload kRegisterTrade;

// waiting_kernels.cu
extern const Workload kPing, kPong, kLongRunning, kExitBeforePause;

}  // namespace gpu_test
