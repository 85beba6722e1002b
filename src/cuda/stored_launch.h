#pragma once

#include <cuda.h>

#include "format/capture/records.h"

namespace warpglass::cuda {

// Those that say how a kernel runs. The others tie a launch to other work.
inline constexpr std::array kLaunchAttributes{
    CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
    CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
    CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW,
    CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN,
    CU_LAUNCH_ATTRIBUTE_COOPERATIVE};

void set_attribute(format::capture::Launch& launch, CUlaunchAttributeID id,
                   const CUlaunchAttributeValue& value);

// The size of each of the kernel's parameters, after its offset.
std::vector<std::pair<size_t, size_t>> parameter_places(CUfunction function);

CUresult start_launch(const format::capture::Launch& launch, CUfunction function, CUstream stream);

}  // namespace warpglass::cuda
