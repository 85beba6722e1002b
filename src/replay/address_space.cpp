#include "replay/address_space.h"

#include <algorithm>

#include "cuda/more_driver.h"

namespace warpglass::replay {
namespace {

using format::capture::Region;

// The driver takes a wish for an address only at a multiple of this.
constexpr uint64_t kReservationBytes = 32 << 20;

struct AddressRange {
  uint64_t begin;
  uint64_t end;
  bool is_of_host;
};

// Regions that share a unit are in one range, and so are neighbours of one kind.
std::vector<AddressRange> covering_ranges(const std::vector<Region>& regions, uint64_t unit) {
  std::vector<AddressRange> ranges;
  for (const Region& region : regions) {
    if (region.kind == Region::Kind::kVariable) continue;
    const AddressRange range{region.address / unit * unit, round_up(region.end(), unit),
                             unit != kReservationBytes && region.kind == Region::Kind::kPinned};
    const bool joins =
        !ranges.empty() &&
        (range.begin < ranges.back().end ||
         (range.begin == ranges.back().end && range.is_of_host == ranges.back().is_of_host));
    if (joins) ranges.back().end = range.end;
    if (!joins) ranges.push_back(range);
  }
  return ranges;
}

void map_range(const AddressRange& range, CUdevice device) {
  const cuda::MoreDriver& cuda = cuda::more_driver();
  const size_t size = range.end - range.begin;
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, device},
                               CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemAllocationProp kind{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = access.location};
  if (range.is_of_host) {
    kind.location = {CU_MEM_LOCATION_TYPE_HOST_NUMA,
                     std::max(cuda::device_attribute(device, CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID), 0)};
  }
  constexpr const char* kAction = "make the launch's memory";
  CUmemGenericAllocationHandle memory = 0;
  cuda::check(cuda.cuMemCreate(&memory, size, &kind, 0), kAction);
  cuda::check(cuda.cuMemMap(range.begin, size, 0, memory, 0), kAction);
  cuda::check(cuda.cuMemSetAccess(range.begin, size, &access, 1), kAction);
  cuda::check(cuda::driver().cuMemsetD8Async(range.begin, 0, size, nullptr), kAction);
}

}  // namespace

CUdevice open_gpu_for(const format::capture::Capture& capture) {
  cuda::check(cuda::driver().cuInit(0), "start CUDA");
  const std::vector<cuda::Gpu> gpus = cuda::all_gpus();
  if (gpus.empty()) fail("there is no GPU");
  const auto chosen = std::ranges::max_element(gpus, {}, [&](const cuda::Gpu& gpu) {
    return std::pair(gpu.sm == capture.arch, gpu.name == capture.gpu);
  });
  if (chosen->sm / 10 != capture.arch / 10 || chosen->sm < capture.arch) {
    fail("it was captured on sm_{} ({}), whose code cannot run on sm_{} ({})", capture.arch,
         capture.gpu, chosen->sm, chosen->name);
  }
  CUcontext context = nullptr;
  cuda::check(cuda::driver().cuDevicePrimaryCtxRetain(&context, chosen->device), "use the GPU");
  cuda::check(cuda::more_driver().cuCtxSetCurrent(context), "use the GPU");
  return chosen->device;
}

void map_regions(const std::vector<Region>& regions, CUdevice device) {
  for (const AddressRange& range : covering_ranges(regions, kReservationBytes)) {
    CUdeviceptr given = 0;
    cuda::more_driver().cuMemAddressReserve(&given, range.end - range.begin, 0, range.begin, 0);
    if (given != range.begin)
      throw AddressTaken(fmt::format("the driver does not give the address {:#x}", range.begin));
  }
  for (const AddressRange& range : covering_ranges(regions, format::capture::kBlockBytes))
    map_range(range, device);
}

CUdeviceptr lasting_memory(size_t bytes) {
  bytes = std::max<size_t>(bytes, 1);
  CUdeviceptr on_gpu = 0;
  if (cuda::driver().cuMemAlloc(&on_gpu, bytes) == CUDA_SUCCESS) return on_gpu;
  void* on_host = nullptr;
  cuda::check(cuda::driver().cuMemAllocHost(&on_host, bytes), "keep a copy of the launch's memory");
  return reinterpret_cast<CUdeviceptr>(on_host);
}

}  // namespace warpglass::replay
