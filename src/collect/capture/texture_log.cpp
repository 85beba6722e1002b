#include "collect/capture/texture_log.h"

#include <cupti.h>

#include "cuda/more_driver.h"

namespace warpglass::collect {
namespace {

constexpr const char* kTextureAction = "ask about its textures";

template <typename Description>
Bytes bytes_of_description(const Description& description) {
  Bytes bytes;
  append(bytes, description);
  return bytes;
}

std::vector<CUarray> levels_of(const CUDA_RESOURCE_DESC& resource) {
  if (resource.resType == CU_RESOURCE_TYPE_ARRAY) return {resource.res.array.hArray};
  std::vector<CUarray> levels;
  for (CUarray level = nullptr;
       cuda::more_driver().cuMipmappedArrayGetLevel(&level, resource.res.mipmap.hMipmappedArray,
                                                    levels.size()) == CUDA_SUCCESS;) {
    levels.push_back(level);
  }
  return levels;
}

uint32_t index_of_array(const CUDA_RESOURCE_DESC& resource, TextureLog::Textures& textures) {
  std::vector<CUarray> levels = levels_of(resource);
  const size_t index = std::ranges::find(textures.levels, levels) - textures.levels.begin();
  if (index != textures.levels.size()) return index;
  CUDA_ARRAY3D_DESCRIPTOR shape{.Format = CU_AD_FORMAT_FLOAT};
  cuda::check(cuda::more_driver().cuArray3DGetDescriptor(&shape, levels.at(0)), kTextureAction);
  textures.arrays.push_back({{shape.Width, shape.Height, shape.Depth},
                             shape.Format,
                             shape.NumChannels,
                             shape.Flags,
                             resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY});
  textures.levels.push_back(std::move(levels));
  return index;
}

void add_sampling(format::capture::Texture& texture) {
  const cuda::MoreDriver& cuda = cuda::more_driver();
  CUDA_TEXTURE_DESC sampling{};
  cuda::check(cuda.cuTexObjectGetTextureDesc(&sampling, texture.handle), kTextureAction);
  texture.sampling = bytes_of_description(sampling);
  CUDA_RESOURCE_VIEW_DESC view{};
  if (cuda.cuTexObjectGetResourceViewDesc(&view, texture.handle) == CUDA_SUCCESS && view.width != 0)
    texture.view = bytes_of_description(view);
}

}  // namespace

bool TextureLog::follows(std::string_view call) {
  return is_call_among(
      call, {"cuTexObjectCreate", "cuTexObjectDestroy", "cuSurfObjectCreate", "cuSurfObjectDestroy",
             "cuArrayCreate", "cuArray3DCreate", "cuArrayDestroy", "cuMipmappedArray"});
}

void TextureLog::on_call(const DriverCall& call) {
  if (!call.has_succeeded() || !follows(call.name)) return;
  const bool destroys = call.name.ends_with("Destroy");
  const std::lock_guard lock(mutex_);
  if (call.name.find("Array") == std::string_view::npos) {
    auto& objects = objects_[call.context()];
    if (destroys) objects.erase(call.first_parameter<uint64_t>());
    if (!destroys) objects[*call.first_parameter<uint64_t*>()] = call.name.starts_with("cuSurf");
  } else if (destroys) {
    destroyed_arrays_.insert(call.first_parameter<void*>());
  } else if (call.name.ends_with("Create") || call.name.ends_with("GetLevel")) {
    destroyed_arrays_.erase(*call.first_parameter<void**>());
  }
}

void TextureLog::forget(CUcontext context) {
  const std::lock_guard lock(mutex_);
  objects_.erase(context);
}

TextureLog::Textures TextureLog::describe(CUcontext context) {
  const cuda::MoreDriver& cuda = cuda::more_driver();
  const std::lock_guard lock(mutex_);
  Textures textures;
  for (const auto& [handle, is_surface] : objects_[context]) {
    CUDA_RESOURCE_DESC resource{};
    const auto describe =
        is_surface ? cuda.cuSurfObjectGetResourceDesc : cuda.cuTexObjectGetResourceDesc;
    if (describe(&resource, handle) != CUDA_SUCCESS) continue;
    const bool is_linear = resource.resType >= CU_RESOURCE_TYPE_LINEAR;
    // An object may outlive its array, as long as no kernel uses it.
    if (!is_linear && destroyed_arrays_.contains(resource.res.array.hArray)) continue;
    format::capture::Texture texture{handle, is_surface};
    if (is_linear) textures.pointers.push_back(resource.res.linear.devPtr);
    if (!is_linear) texture.array = index_of_array(resource, textures);
    texture.resource = bytes_of_description(resource);
    if (!is_surface) add_sampling(texture);
    textures.objects.push_back(std::move(texture));
  }
  return textures;
}

}  // namespace warpglass::collect
