#include "cuda/arrays.h"

#include "base/error.h"
#include "cuda/more_driver.h"

namespace warpglass::cuda {
namespace {

constexpr const char* kArrayAction = "copy a CUDA array";

size_t channel_bytes(CUarray_format format) {
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
      return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
      return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
      return 4;
    default:
      fail("a texture has the format {:#x}, which cannot be saved", static_cast<int>(format));
  }
}

CUDA_MEMCPY3D extent_of(CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR shape{.Format = CU_AD_FORMAT_UNSIGNED_INT8};
  check(more_driver().cuArray3DGetDescriptor(&shape, array), kArrayAction);
  const size_t row_bytes = shape.Width * shape.NumChannels * channel_bytes(shape.Format);
  const size_t rows = std::max<size_t>(shape.Height, 1);
  return {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
          .srcPitch = row_bytes,
          .srcHeight = rows,
          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
          .dstPitch = row_bytes,
          .dstHeight = rows,
          .WidthInBytes = row_bytes,
          .Height = rows,
          .Depth = std::max<size_t>(shape.Depth, 1)};
}

}  // namespace

size_t array_bytes(CUarray array) {
  const CUDA_MEMCPY3D extent = extent_of(array);
  return extent.WidthInBytes * extent.Height * extent.Depth;
}

void copy_from_array(CUarray array, CUdeviceptr to, CUstream stream) {
  CUDA_MEMCPY3D copy = extent_of(array);
  copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
  copy.srcArray = array;
  copy.dstDevice = to;
  check(more_driver().cuMemcpy3DAsync(&copy, stream), kArrayAction);
}

void copy_to_array(CUdeviceptr from, CUarray array, CUstream stream) {
  CUDA_MEMCPY3D copy = extent_of(array);
  copy.srcDevice = from;
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
  copy.dstArray = array;
  check(more_driver().cuMemcpy3DAsync(&copy, stream), kArrayAction);
}

}  // namespace warpglass::cuda
