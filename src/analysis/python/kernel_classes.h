#pragma once

#include "profile/timeline/timeline.h"

namespace warpglass::analysis::python {

enum class KernelClass : uint8_t {
  kProduct,
  kAttention,
  kConvolution,
  kElementwise,
  kReduction,  // with norms and softmax
  kIndexing,
  kOptimizer,
  kCompiled,
  kCommunication,
  kCopy,  // and memsets
  kOther,
};

// By the work's operator and by its name.
KernelClass class_of(const profile::timeline::Timeline& timeline,
                     const profile::timeline::Interval& work);

std::string_view class_name(KernelClass of);

}  // namespace warpglass::analysis::python
