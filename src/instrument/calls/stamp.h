#pragma once

#include <optional>
#include <vector>

#include "binary/sass/assembler.h"

namespace warpglass::instrument {

// A probe of one instruction, which leaves the time in a uniform register for a later one to write.
struct Stamp {
  uint32_t offset = 0;  // of its site
  binary::UniformRegister time{};
  unsigned scoreboard = 0;
};

// A site has one of these, or neither.
struct SiteStamps {
  std::optional<Stamp> own;
  std::vector<Stamp> written;  // those that a warp may have passed since its last record, in order
};

}  // namespace warpglass::instrument
