#pragma once

#include <map>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "collect/core/driver_call.h"
#include "collect/memory/region.h"

namespace warpglass::collect {

// Whether a call of this name can allocate, free, share or write GPU memory, other than as a graph.
bool can_change_memory(std::string_view call);

// Learns from the program's calls where its memory lies, and which of it others can write. It keeps
// one address of each region, and asks the driver for the rest. Safe to share between threads.
class AllocationLog {
 public:
  static constexpr const char* kStartedLate =
      "the recording began in a running program, whose earlier allocations are not known";

  // These two must get each call for which this holds.
  static bool follows(std::string_view call);
  void before_call(const DriverCall& call);
  void after_call(const DriverCall& call);
  // For memory that no call gives to the program, such as a module's variable.
  void add(CUdeviceptr address);
  // Searches the address space for what was allocated before the recording began. It finds all that
  // cover a multiple of 2 MiB, as PyTorch's do, but not whether they are shared. It needs a
  // context.
  void add_earlier();

  // All that exist, and those that hold `more_addresses`, in the order of their addresses.
  std::vector<Region> regions(std::span<const uint64_t> more_addresses = {});

 private:
  void note_sharing(const DriverCall& call);
  void share(CUdeviceptr address, size_t size = 1);

  std::mutex mutex_;
  std::map<CUdeviceptr, CUmemGenericAllocationHandle> addresses_;  // cuMemMap's have a handle
  std::set<CUdeviceptr> shared_;                                   // among those
  std::set<CUmemGenericAllocationHandle> shared_handles_;
};

}  // namespace warpglass::collect
