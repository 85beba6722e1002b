#include "replay/gpu_aids.h"

#include "cuda/driver.h"
#include "cuda/embedded_image.h"
#include "replay/address_space.h"

WARPGLASS_EMBED_IMAGE(warpglass_gpu_aids_image, IMAGE_PATH);

namespace warpglass::replay {
namespace {

constexpr const char* kAidsAction = "check the replay";

}  // namespace

GpuAids::GpuAids() {
  CUmodule module = nullptr;
  cuda::check(cuda::driver().cuModuleLoadData(&module, warpglass_gpu_aids_image), kAidsAction);
  cuda::check(cuda::driver().cuModuleGetFunction(&compare_, module, "warpglass_compare"),
              kAidsAction);
  cuda::check(cuda::driver().cuModuleGetFunction(&pause_, module, "warpglass_pause"), kAidsAction);
}

void GpuAids::start_comparing(std::span<const ComparedBytes> pairs) {
  constexpr unsigned kSlices = 16;
  constexpr unsigned kThreads = 256;
  if (pairs.size_bytes() > pairs_bytes_)
    pairs_ = lasting_memory(pairs_bytes_ = 2 * pairs.size_bytes());
  cuda::write_to_gpu(view_of(pairs), pairs_, nullptr);
  std::array<void*, 1> arguments{&pairs_};
  cuda::check(cuda::driver().cuLaunchKernel(compare_, pairs.size(), kSlices, 1, kThreads, 1, 1, 0,
                                            nullptr, arguments.data(), nullptr),
              kAidsAction);
}

void GpuAids::compare(std::span<ComparedBytes> pairs) {
  if (pairs.empty()) return;
  start_comparing(pairs);
  cuda::read_from_gpu(pairs_, {reinterpret_cast<uint8_t*>(pairs.data()), pairs.size_bytes()},
                      nullptr);
}

void GpuAids::cool_caches() {
  constexpr size_t kPartBytes = 1 << 20;
  CUdevice device = 0;
  cuda::check(cuda::driver().cuCtxGetDevice(&device), kAidsAction);
  const size_t parts =
      3 * cuda::device_attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE) / kPartBytes + 1;
  if (other_data_ == 0) other_data_ = lasting_memory(parts * kPartBytes);
  std::vector<ComparedBytes> pairs;
  for (CUdeviceptr at = other_data_; pairs.size() < parts; at += kPartBytes)
    pairs.push_back({at, at, kPartBytes});
  start_comparing(pairs);
}

void GpuAids::pause() {
  uint64_t ns = 60'000;
  std::array<void*, 1> arguments{&ns};
  cuda::check(cuda::driver().cuLaunchKernel(pause_, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments.data(),
                                            nullptr),
              kAidsAction);
}

}  // namespace warpglass::replay
