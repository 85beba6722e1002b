#pragma once

#include <cuda.h>

#include <cstddef>

// Moves the contents of a CUDA array, or of one level of a mipmapped one, to and from linear
// memory.
namespace warpglass::cuda {

// Throws Error for a format whose elements have no plain size, such as a video format.
size_t array_bytes(CUarray array);

// Both only start the copy.
void copy_from_array(CUarray array, CUdeviceptr to, CUstream stream);
void copy_to_array(CUdeviceptr from, CUarray array, CUstream stream);

}  // namespace warpglass::cuda
