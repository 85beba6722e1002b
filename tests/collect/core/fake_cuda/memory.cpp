// The GPU's memory is the host's.
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <mutex>

#include "fake.h"

using fake::give;
using fake::on_host;

namespace {

std::mutex mutex;
std::map<uint64_t, size_t> allocations;

std::pair<uint64_t, size_t> allocation_at(uint64_t address) {
  const std::lock_guard lock(mutex);
  const auto next = allocations.upper_bound(address);
  if (next == allocations.begin() || address - std::prev(next)->first >= std::prev(next)->second)
    return {};
  return *std::prev(next);
}

CUdeviceptr map(CUdeviceptr wanted, size_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (wanted != 0 ? MAP_FIXED_NOREPLACE : 0);
  return reinterpret_cast<CUdeviceptr>(
      mmap(on_host(wanted), bytes, PROT_READ | PROT_WRITE, flags, -1, 0));
}

}  // namespace

void fake::add_allocation(uint64_t address, size_t bytes) {
  const std::lock_guard lock(mutex);
  allocations[address] = bytes;
}

bool fake::is_allocated(uint64_t address) { return allocation_at(address).second != 0; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  constexpr size_t kGapBytes = 1 << 20;  // so that no allocation looks like another's neighbour
  const cuMemAlloc_v2_params parameters{address, bytes};
  return fake::report_call(FAKE_CALL(cuMemAlloc_v2), &parameters, nullptr, [&](auto) {
    fake::add_allocation(*address = map(0, bytes + kGapBytes), bytes);
  });
}

// The first FAKE_TAKEN_STARTS starts of a replay find their addresses taken.
CUresult cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t /*alignment*/,
                             CUdeviceptr wanted, unsigned long long /*flags*/) {
  const auto number = [](const char* name, int otherwise) {
    return std::getenv(name) != nullptr ? std::stoi(std::getenv(name)) : otherwise;
  };
  return give(
      address,
      map(number("WARPGLASS_REPLAY_STARTS", 1) > number("FAKE_TAKEN_STARTS", 0) ? wanted : 0,
          bytes));
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  const cuMemMap_params parameters{address, bytes, offset, handle, flags};
  return fake::report_call(FAKE_CALL(cuMemMap), &parameters, nullptr,
                           [&](auto) { fake::add_allocation(address, bytes); });
}

CUresult cuMemGetAddressRange(CUdeviceptr* begin, size_t* size, CUdeviceptr address) {
  give(begin, allocation_at(address).first);
  return give(size, allocation_at(address).second);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* which, void** values,
                                CUdeviceptr address) {
  for (unsigned at = 0; at < count && fake::is_allocated(address); ++at) {
    if (which[at] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
      give(static_cast<unsigned*>(values[at]), CU_MEMORYTYPE_DEVICE);
    if (which[at] == CU_POINTER_ATTRIBUTE_CONTEXT)
      give(static_cast<CUcontext*>(values[at]), fake::current_context());
    if (which[at] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
      give(static_cast<CUdeviceptr*>(values[at]), allocation_at(address).first);
  }
  return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream /*stream*/) {
  std::memcpy(on_host(to), on_host(from), bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* memory, unsigned /*flags*/) {
  return give(address, reinterpret_cast<CUdeviceptr>(memory));
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream /*stream*/) {
  std::memset(on_host(to), value, bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream /*stream*/) {
  std::memcpy(on_host(to), from, bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream /*stream*/) {
  std::memcpy(to, on_host(from), bytes);
  return CUDA_SUCCESS;
}

// With one SM there is one row.
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream /*stream*/) {
  std::memcpy(copy->dstHost != nullptr ? copy->dstHost : on_host(copy->dstDevice),
              copy->srcHost != nullptr ? copy->srcHost : on_host(copy->srcDevice),
              copy->WidthInBytes);
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
