#pragma once

#include <cuda.h>

#include "base/error.h"
#include "format/capture/records.h"

namespace warpglass::replay {

// This process has something else at a captured address. A new one is laid out in another way.
class AddressTaken : public Error {
 public:
  using Error::Error;
};

// Makes a context current on the first GPU that is like the capture's, or else on the first of all.
CUdevice open_gpu_for(const format::capture::Capture& capture);

// Puts zeroed memory at the addresses that the regions had, so that the pointers in them hold.
// Variables get none: the driver places those. Managed memory becomes the GPU's own.
void map_regions(const std::vector<format::capture::Region>& regions, CUdevice device);

// Memory that lasts as long as the process: the GPU's, or the host's once that is full.
CUdeviceptr lasting_memory(size_t bytes);

}  // namespace warpglass::replay
