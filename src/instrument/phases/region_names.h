#pragma once

#include "instrument/phases/loop_nest.h"

namespace warpglass::instrument::phases {

// The names that the kernel's author has given with include/warpglass/phase.cuh.
struct RegionNames {
  // A name holds until the next one, or the end of the loop in which it was given.
  RegionNames(const KernelGraph& graph, const LoopNest& nest);

  std::vector<std::string> names{""};
  std::vector<uint32_t> at;  // for each step, an index into those
};

}  // namespace warpglass::instrument::phases
