#include "collect/memory/allocation_log.h"

#include <cupti.h>

#include <algorithm>

#include "collect/core/call_parameters.h"

namespace warpglass::collect {

// Asking about an address after cuMemFreeAsync is undefined. After the call, another thread may
// have been given the same address.
void AllocationLog::before_call(const CUpti_CallbackData& call) {
  const std::string_view name = call.functionName;
  if (!is_call_among(name, {"cuMemFree", "cuMemHostUnregister", "cuIpcClose", "cuMemUnmap"}))
    return;
  const auto begin = first_parameter<CUdeviceptr>(call);
  const size_t size = name == "cuMemUnmap" ? parameters_of<cuMemUnmap_params>(call).size : 1;
  const std::lock_guard lock(mutex_);
  addresses_.erase(addresses_.lower_bound(begin), addresses_.lower_bound(begin + size));
  shared_.erase(shared_.lower_bound(begin), shared_.lower_bound(begin + size));
}

void AllocationLog::after_call(const CUpti_CallbackData& call) {
  if (result_of(call) != CUDA_SUCCESS) return;
  const std::string_view name = call.functionName;
  if (is_call_among(name, {"cuMemAlloc", "cuMemHostAlloc", "cuMemHostGetDevicePointer",
                           "cuModuleGetGlobal", "cuLibraryGetGlobal", "cuLibraryGetManaged"})) {
    if (const auto* address = first_parameter<CUdeviceptr*>(call)) add(*address);
  } else if (name.starts_with("cuMemHostRegister")) {
    add(first_parameter<CUdeviceptr>(call));
  } else if (name == "cuGraphAddMemAllocNode") {
    add(parameters_of<cuGraphAddMemAllocNode_params>(call).nodeParams->dptr);
  } else if (name == "cuMemMap") {
    const auto& mapping = parameters_of<cuMemMap_params>(call);
    const std::lock_guard lock(mutex_);
    addresses_[mapping.ptr] = mapping.handle;
  } else {
    note_sharing(name, call);
  }
}

void AllocationLog::note_sharing(std::string_view name, const CUpti_CallbackData& call) {
  const auto set_shared = [this](CUmemGenericAllocationHandle handle, bool is_shared = true) {
    const std::lock_guard lock(mutex_);
    shared_handles_.erase(handle);
    if (is_shared) shared_handles_.insert(handle);
  };
  if (is_call_among(
          name, {"cuIpcOpenMemHandle", "cuMemPoolImportPointer", "cuExternalMemoryGetMappedBuffer",
                 "cuGraphicsResourceGetMappedPointer"})) {
    if (const auto* address = first_parameter<CUdeviceptr*>(call)) share(*address);
  } else if (name == "cuIpcGetMemHandle") {
    share(parameters_of<cuIpcGetMemHandle_params>(call).dptr);
  } else if (name == "cuMemPoolExportPointer") {
    share(parameters_of<cuMemPoolExportPointer_params>(call).ptr);
  } else if (name == "cuMemGetHandleForAddressRange") {
    const auto& range = parameters_of<cuMemGetHandleForAddressRange_params>(call);
    share(range.dptr, range.size);
  } else if (name == "cuMulticastBindAddr") {
    const auto& range = parameters_of<cuMulticastBindAddr_params>(call);
    share(range.memptr, range.size);
  } else if (name == "cuMulticastBindMem") {
    set_shared(parameters_of<cuMulticastBindMem_params>(call).memHandle);
  } else if (name == "cuMemExportToShareableHandle") {
    set_shared(parameters_of<cuMemExportToShareableHandle_params>(call).handle);
  } else if (is_call_among(
                 name, {"cuMemImportFromShareableHandle", "cuMulticastCreate", "cuMemCreate"})) {
    set_shared(*first_parameter<CUmemGenericAllocationHandle*>(call), name != "cuMemCreate");
  }
}

void AllocationLog::add(CUdeviceptr address) {
  const std::lock_guard lock(mutex_);
  addresses_.try_emplace(address);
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
