#pragma once

#include <cuda.h>

#include <span>

#include "replay/gpu_aids_layout.h"

namespace warpglass::replay {

// Our own kernels, on the default stream of the current context.
class GpuAids {
 public:
  GpuAids();

  // Fills in how each pair differs.
  void compare(std::span<ComparedBytes> pairs);
  // Fills L2 with other data, none of which needs writing back.
  void cool_caches();
  // Keeps the GPU busy while the host gives it what follows.
  void pause();

 private:
  void start_comparing(std::span<const ComparedBytes> pairs);

  CUfunction compare_ = nullptr;
  CUfunction pause_ = nullptr;
  CUdeviceptr pairs_ = 0;
  size_t pairs_bytes_ = 0;
  CUdeviceptr other_data_ = 0;
};

}  // namespace warpglass::replay
