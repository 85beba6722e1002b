#include "cuda/stored_launch.h"

#include <algorithm>

#include "cuda/more_driver.h"

namespace warpglass::cuda {

void set_attribute(format::capture::Launch& launch, CUlaunchAttributeID id,
                   const CUlaunchAttributeValue& value) {
  // Callers often leave the rest of the union as they found it.
  const size_t size = id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW
                          ? sizeof value.accessPolicyWindow
                      : id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION ? sizeof value.clusterDim
                                                                    : sizeof value.cooperative;
  const ByteView bytes = view_of(std::span(&value, 1)).first(size);
  launch.attributes[id] = {bytes.begin(), bytes.end()};
}

std::vector<std::pair<size_t, size_t>> parameter_places(CUfunction function) {
  std::vector<std::pair<size_t, size_t>> places;
  size_t offset = 0;
  size_t size = 0;
  while (more_driver().cuFuncGetParamInfo(function, places.size(), &offset, &size) == CUDA_SUCCESS)
    places.emplace_back(offset, size);
  return places;
}

CUresult start_launch(const format::capture::Launch& launch, CUfunction function, CUstream stream) {
  std::vector<CUlaunchAttribute> attributes;
  for (const CUlaunchAttributeID id : kLaunchAttributes) {
    const auto stored = launch.attributes.find(id);
    if (stored == launch.attributes.end()) continue;
    CUlaunchAttributeValue& value = attributes.emplace_back(CUlaunchAttribute{.id = id}).value;
    std::copy_n(stored->second.begin(), std::min(stored->second.size(), sizeof value), value.pad);
  }
  std::vector<void*> arguments;
  arguments.reserve(launch.arguments.size());
  for (const Bytes& argument : launch.arguments)
    arguments.push_back(const_cast<uint8_t*>(argument.data()));
  const CUlaunchConfig config{launch.grid[0],      launch.grid[1],
                              launch.grid[2],      launch.block[0],
                              launch.block[1],     launch.block[2],
                              launch.shared_bytes, stream,
                              attributes.data(),   static_cast<unsigned>(attributes.size())};
  return more_driver().cuLaunchKernelEx(&config, function, arguments.data(), nullptr);
}

}  // namespace warpglass::cuda
