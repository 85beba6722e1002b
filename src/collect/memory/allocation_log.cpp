#include "collect/memory/allocation_log.h"

#include <fstream>

#include <cupti.h>

#include <algorithm>
#include "base/bytes.h"
#include "cuda/more_driver.h"

namespace warpglass::collect {

bool can_change_memory(std::string_view call) {
  return is_call_among(call, {"cuMem", "cuIpc", "cuMulticast", "cuGraphics", "cuPointerSet",
                              "cuStreamWrite", "cuStreamBatch", "cuStreamAddCallback", "cuLaunch",
                              "cuModuleUnload", "cuLibraryUnload"});
}

bool AllocationLog::follows(std::string_view call) {
  return is_call_among(call, {"cuMem", "cuIpc", "cuMulticast", "cuGraphics", "cuExternalMemory",
                              "cuGraphAddMemAllocNode", "cuModuleGetGlobal", "cuLibraryGetGlobal",
                              "cuLibraryGetManaged"});
}

// Asking about an address after cuMemFreeAsync is undefined. After the call, another thread may
// have been given the same address.
void AllocationLog::before_call(const DriverCall& call) {
  const std::string_view name = call.name;
  if (!is_call_among(name, {"cuMemFree", "cuMemHostUnregister", "cuIpcClose", "cuMemUnmap"}))
    return;
  const auto begin = call.first_parameter<CUdeviceptr>();
  const size_t size = name == "cuMemUnmap" ? call.parameters<cuMemUnmap_params>().size : 1;
  const std::lock_guard lock(mutex_);
  addresses_.erase(addresses_.lower_bound(begin), addresses_.lower_bound(begin + size));
  shared_.erase(shared_.lower_bound(begin), shared_.lower_bound(begin + size));
}

void AllocationLog::after_call(const DriverCall& call) {
  if (!call.has_succeeded()) return;
  const std::string_view name = call.name;
  if (is_call_among(name, {"cuMemAlloc", "cuMemHostAlloc", "cuMemHostGetDevicePointer",
                           "cuModuleGetGlobal", "cuLibraryGetGlobal", "cuLibraryGetManaged"})) {
    if (const auto* address = call.first_parameter<CUdeviceptr*>()) add(*address);
  } else if (name.starts_with("cuMemHostRegister")) {
    add(call.first_parameter<CUdeviceptr>());
  } else if (name == "cuGraphAddMemAllocNode") {
    add(call.parameters<cuGraphAddMemAllocNode_params>().nodeParams->dptr);
  } else if (name == "cuMemMap") {
    const auto& mapping = call.parameters<cuMemMap_params>();
    const std::lock_guard lock(mutex_);
    addresses_[mapping.ptr] = mapping.handle;
  } else {
    note_sharing(call);
  }
}

void AllocationLog::note_sharing(const DriverCall& call) {
  const std::string_view name = call.name;
  const auto set_shared = [this](CUmemGenericAllocationHandle handle, bool is_shared = true) {
    const std::lock_guard lock(mutex_);
    shared_handles_.erase(handle);
    if (is_shared) shared_handles_.insert(handle);
  };
  if (is_call_among(
          name, {"cuIpcOpenMemHandle", "cuMemPoolImportPointer", "cuExternalMemoryGetMappedBuffer",
                 "cuGraphicsResourceGetMappedPointer"})) {
    if (const auto* address = call.first_parameter<CUdeviceptr*>()) share(*address);
  } else if (name == "cuIpcGetMemHandle") {
    share(call.parameters<cuIpcGetMemHandle_params>().dptr);
  } else if (name == "cuMemPoolExportPointer") {
    share(call.parameters<cuMemPoolExportPointer_params>().ptr);
  } else if (name == "cuMemGetHandleForAddressRange") {
    const auto& range = call.parameters<cuMemGetHandleForAddressRange_params>();
    share(range.dptr, range.size);
  } else if (name == "cuMulticastBindAddr") {
    const auto& range = call.parameters<cuMulticastBindAddr_params>();
    share(range.memptr, range.size);
  } else if (name == "cuMulticastBindMem") {
    set_shared(call.parameters<cuMulticastBindMem_params>().memHandle);
  } else if (name == "cuMemExportToShareableHandle") {
    set_shared(call.parameters<cuMemExportToShareableHandle_params>().handle);
  } else if (is_call_among(
                 name, {"cuMemImportFromShareableHandle", "cuMulticastCreate", "cuMemCreate"})) {
    set_shared(*call.first_parameter<CUmemGenericAllocationHandle*>(), name != "cuMemCreate");
  }
}

void AllocationLog::add(CUdeviceptr address) {
  const std::lock_guard lock(mutex_);
  addresses_.try_emplace(address);
}

void AllocationLog::add_earlier() {
  constexpr uint64_t kStep = 2 << 20;
  std::ifstream mappings("/proc/self/maps");
  uint64_t begin = 0;
  uint64_t end = 0;
  char dash = 0;
  for (std::string rest; std::getline(mappings >> std::hex >> begin >> dash >> end, rest);) {
    for (uint64_t address = round_up(begin, kStep); address - begin < end - begin;
         address += kStep) {
      CUdeviceptr start = 0;
      size_t size = 0;
      if (cuda::more_driver().cuMemGetAddressRange(&start, &size, address) != CUDA_SUCCESS)
        continue;
      add(start);
      address = std::max<uint64_t>(address, round_up(start + size, kStep) - kStep);
    }
  }
}

// It does not ask the driver, since the calling thread may have no context.
void AllocationLog::share(CUdeviceptr address, size_t size) {
  const std::lock_guard lock(mutex_);
  addresses_.try_emplace(address);
  for (auto each = addresses_.find(address); each != addresses_.lower_bound(address + size);
       ++each) {
    shared_.insert(each->first);
  }
}

std::vector<Region> AllocationLog::regions(std::span<const uint64_t> more_addresses) {
  const std::lock_guard lock(mutex_);
  std::map<CUdeviceptr, Region> found;
  const auto look_at = [&](CUdeviceptr address, CUmemGenericAllocationHandle handle) {
    const std::optional<Region> region = region_at(address);
    if (!region) return;
    Region& known = found.try_emplace(region->begin, *region).first->second;
    if (known.kind == Region::Kind::kOwn &&
        (shared_.contains(address) || shared_handles_.contains(handle))) {
      known.kind = Region::Kind::kShared;
    }
  };
  for (const auto& [address, handle] : addresses_) look_at(address, handle);
  for (const CUdeviceptr address : more_addresses) look_at(address, 0);
  std::vector<Region> ordered;
  ordered.reserve(found.size());
  for (const auto& [begin, region] : found) ordered.push_back(region);
  return ordered;
}

}  // namespace warpglass::collect
