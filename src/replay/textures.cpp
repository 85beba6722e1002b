#include "replay/textures.h"

#include "base/error.h"
#include "cuda/arrays.h"
#include "cuda/more_driver.h"

namespace warpglass::replay {
namespace {

constexpr const char* kRemakeAction = "make the launch's textures";

uint64_t make_object(const format::capture::Texture& texture, void* array) {
  auto resource = load<CUDA_RESOURCE_DESC>(texture.resource, 0);
  if (array != nullptr)
    resource.res.array.hArray = static_cast<CUarray>(array);  // or a mipmapped one
  if ((array == nullptr) != (resource.resType >= CU_RESOURCE_TYPE_LINEAR))
    fail("it is damaged (a texture has no array)");
  CUtexObject handle = 0;
  if (texture.is_surface) {
    cuda::check(cuda::more_driver().cuSurfObjectCreate(&handle, &resource), kRemakeAction);
    return handle;
  }
  const auto sampling = load<CUDA_TEXTURE_DESC>(texture.sampling, 0);
  CUDA_RESOURCE_VIEW_DESC view{};
  if (!texture.view.empty()) view = load<CUDA_RESOURCE_VIEW_DESC>(texture.view, 0);
  cuda::check(cuda::more_driver().cuTexObjectCreate(&handle, &resource, &sampling,
                                                    texture.view.empty() ? nullptr : &view),
              kRemakeAction);
  return handle;
}

}  // namespace

Textures::Textures(const format::capture::Capture& capture) {
  std::vector<void*> arrays;
  arrays.reserve(capture.arrays.size());
  for (const format::capture::Array& array : capture.arrays) arrays.push_back(make_array(array));
  // The driver gives the lowest handle that is free, so spare copies fill the program's gaps.
  for (const format::capture::Texture& texture : capture.textures) {
    has_surfaces_ = has_surfaces_ || texture.is_surface;
    uint64_t handle = 0;
    while (handle < texture.handle)
      handle = make_object(texture, texture.array != UINT32_MAX ? arrays[texture.array] : nullptr);
    if (handle != texture.handle) fail("the driver does not give its textures their old handles");
  }
}

void* Textures::make_array(const format::capture::Array& array) {
  const cuda::MoreDriver& cuda = cuda::more_driver();
  const CUDA_ARRAY3D_DESCRIPTOR shape{array.size[0],  array.size[1],
                                      array.size[2],  static_cast<CUarray_format>(array.format),
                                      array.channels, array.flags};
  CUarray level = nullptr;
  if (!array.is_mipmapped) {
    cuda::check(cuda.cuArray3DCreate(&level, &shape), kRemakeAction);
    return levels_.emplace_back(level, array.levels[0]).first;
  }
  CUmipmappedArray whole = nullptr;
  cuda::check(cuda.cuMipmappedArrayCreate(&whole, &shape, array.levels.size()), kRemakeAction);
  for (unsigned index = 0; index < array.levels.size(); ++index) {
    cuda::check(cuda.cuMipmappedArrayGetLevel(&level, whole, index), kRemakeAction);
    levels_.emplace_back(level, array.levels[index]);
  }
  return whole;
}

void Textures::fill_arrays() const {
  for (const auto& [level, address] : levels_) cuda::copy_to_array(address, level, nullptr);
}

void Textures::fill_regions() const {
  for (const auto& [level, address] : levels_) cuda::copy_from_array(level, address, nullptr);
}

}  // namespace warpglass::replay
