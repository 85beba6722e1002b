#include "collect/memory/region.h"

#include <array>

#include "cuda/more_driver.h"

namespace warpglass::collect {

std::optional<Region> region_at(CUdeviceptr address) {
  using enum Region::Kind;
  Region region;
  unsigned type = 0;
  unsigned managed = 0;
  unsigned access = 0;
  unsigned syncs_memops = 0;
  int ordinal = 0;
  CUdeviceptr on_device = 0;
  CUcontext owner = nullptr;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_ACCESS_FLAGS,     CU_POINTER_ATTRIBUTE_SYNC_MEMOPS,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_CONTEXT,
                        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                        CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
  std::array<void*, attributes.size()> values{&type,         &managed,     &access,
                                              &syncs_memops, &ordinal,     &owner,
                                              &region.begin, &region.size, &on_device};
  const CUresult result = cuda::more_driver().cuPointerGetAttributes(
      attributes.size(), attributes.data(), values.data(), address);
  if (result != CUDA_SUCCESS || type == 0) return std::nullopt;
  region.reservation = region.begin;
  region.is_mapped = on_device == address && access != 0;
  // For cuMemMap's memory the attributes give the whole reservation. No GPU may touch that memory
  // before cuMemSetAccess, and until then this call fails.
  const bool has_range = cuda::more_driver().cuMemGetAddressRange(&region.begin, &region.size,
                                                                  address) == CUDA_SUCCESS;
  if (owner == nullptr && managed == 0 && (!has_range || access == 0)) return std::nullopt;

  CUdevice device = 0;
  CUcontext context = nullptr;
  unsigned flags = 0;
  cuda::check(cuda::driver().cuCtxGetDevice(&device), "ask about the GPU");
  cuda::check(cuda::driver().cuCtxGetCurrent(&context), "ask about the context");
  cuda::check(cuda::more_driver().cuCtxGetFlags(&flags), "ask about the context");
  if (managed != 0) {
    region.kind = kManaged;
  } else if (type != CU_MEMORYTYPE_DEVICE) {
    region.kind = kPinned;
  } else if (ordinal != device || (owner != nullptr && owner != context)) {
    region.kind = kForeign;
  } else if (access == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ) {
    region.kind = kReadOnly;
  } else if (syncs_memops != 0 || (flags & CU_CTX_SYNC_MEMOPS) != 0) {
    region.kind = kShared;  // libraries ask for that before they give memory to a network card
  }
  return region;
}

}  // namespace warpglass::collect
