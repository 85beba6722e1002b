#include "collect/memory/memory_copy.h"

#include <algorithm>

#include <unistd.h>

#include <numeric>

#include "base/bytes.h"
#include "base/error.h"
#include "cuda/more_driver.h"

namespace warpglass::collect {
namespace {

constexpr size_t kCopyAlignment = 256;
// The launch and CUPTI may need memory of their own.
constexpr size_t kLeftFreeOnGpu = size_t{512} << 20;

size_t room_on_gpu() {
  const size_t free = cuda::free_gpu_memory();
  return free - std::min(free, kLeftFreeOnGpu);
}

size_t room_on_host(size_t most) {
  return std::min(most, static_cast<size_t>(sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE)) / 2);
}

}  // namespace

size_t MemoryCopy::room(size_t most_on_host) {
  return std::max(room_on_gpu(), room_on_host(most_on_host));
}

MemoryCopy::MemoryCopy(std::vector<Region> regions, CUstream stream, size_t most_on_host,
                       Place place)
    : regions_(std::move(regions)), stream_(stream) {
  size_t bytes = 0;
  for (const Region& region : regions_) {
    offsets_.push_back(bytes);
    bytes += round_up(region.size, kCopyAlignment);
  }
  if (bytes == 0) return;
  if (place == Place::kHost || bytes > room_on_gpu() ||
      cuda::driver().cuMemAlloc(&on_gpu_, bytes) != CUDA_SUCCESS) {
    if (bytes > room_on_host(most_on_host)) {
      fail("neither the GPU nor the host has room for a copy of {} MiB", bytes >> 20);
    }
    on_host_ = std::make_unique_for_overwrite<uint8_t[]>(bytes);
  }
  std::vector<size_t> all(regions_.size());
  std::iota(all.begin(), all.end(), 0);
  try {
    copy(all, /*back=*/false);
  } catch (const Error&) {
    if (on_gpu_ != 0) cuda::driver().cuMemFree(on_gpu_);
    throw;
  }
}

MemoryCopy::~MemoryCopy() {
  if (on_gpu_ != 0) cuda::driver().cuMemFree(on_gpu_);
}

void MemoryCopy::read(CUdeviceptr address, std::span<uint8_t> bytes) const {
  const auto region = std::prev(std::ranges::upper_bound(regions_, address, {}, &Region::begin));
  const size_t offset = offsets_[region - regions_.begin()] + (address - region->begin);
  if (on_host_) {
    std::copy_n(on_host_.get() + offset, bytes.size(), bytes.begin());
  } else {
    cuda::read_from_gpu(on_gpu_ + offset, bytes, stream_);
  }
}

void MemoryCopy::restore(const std::vector<size_t>& indexes) const { copy(indexes, /*back=*/true); }

void MemoryCopy::copy(const std::vector<size_t>& indexes, bool back) const {
  const char* const action = back ? "restore device memory" : "save device memory";
  const CUdeviceptr space = on_host_ ? reinterpret_cast<CUdeviceptr>(on_host_.get()) : on_gpu_;
  for (const size_t index : indexes) {
    const Region& region = regions_[index];
    const CUdeviceptr saved = space + offsets_[index];
    cuda::check(cuda::more_driver().cuMemcpyAsync(
                    back ? region.begin : saved, back ? saved : region.begin, region.size, stream_),
                action);
  }
  cuda::check(cuda::driver().cuStreamSynchronize(stream_), action);
}

}  // namespace warpglass::collect
