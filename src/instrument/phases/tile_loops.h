#pragma once

#include "instrument/phases/loop_nest.h"

namespace warpglass::instrument::phases {

struct LoopWithBody {
  LoopNest::Loop loop;
  std::set<uint32_t> body;
};

// A persistent kernel may have one loop for its products, with a branch to the epilogue that is
// taken at the end of a tile. Makes that two loops: one for tiles, and one for the steps of a tile.
void separate_tile_loops(const KernelGraph& graph, std::vector<LoopWithBody>& loops);

}  // namespace warpglass::instrument::phases
