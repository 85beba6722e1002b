#pragma once

#include "analysis/host/host_tree.h"

namespace warpglass::output {

struct OutlineRow {
  const analysis::HostNode* node = nullptr;
  uint32_t indent = 0;
  uint32_t skipped = 0;  // frames between its parent in the outline and it
};

// The heaviest branches of the host's tree, in at most `max_rows` rows. Frames that only pass their
// time on are left out where there are many, as in an interpreter.
std::vector<OutlineRow> outline_of(const analysis::HostTree& tree, size_t max_rows);

}  // namespace warpglass::output
