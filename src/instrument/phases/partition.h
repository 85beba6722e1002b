#pragma once

#include "instrument/phases/region_names.h"

namespace warpglass::instrument::phases {

// A kernel's reachable code, cut into its waits and the work between them.
struct Partition {
  struct Part {
    uint32_t wait = kNoIndex;
    std::vector<uint32_t> steps;    // in the order of the code
    std::vector<uint32_t> entries;  // those to which threads come from another part
  };

  std::vector<Part> parts;
  std::vector<uint32_t> at;  // for each step; kNoIndex if it is never reached
};

// Each entry will cost a probe, so work of a few instructions is given to a neighbour.
Partition partition_kernel(const KernelGraph& graph, const Waits& waits, const LoopNest& nest,
                           const RegionNames& names);

}  // namespace warpglass::instrument::phases
