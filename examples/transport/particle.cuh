#pragma once

#include "random.cuh"

namespace transport {

enum Material { kFuel, kWater, kSteel, kMaterialCount };

// Lengths are in cell widths and energies are fractions of the highest energy.
struct Particle {
  Random random;
  float position[3];
  float direction[3];
  int cell[3];
  Material material;
  float energy;
  float time_to_census;
  float cross_section;  // of its material, at its energy
};

// Integers, so that the order of summing does not matter.
struct Tallies {
  using Count = unsigned long long;  // the type that atomicAdd takes

  Count facet_crossings = 0;
  Count material_changes = 0;
  Count collisions = 0;
  Count census = 0;
  Count absorbed = 0;
  Count escaped = 0;
  Count track_length = 0;  // in 2^-20 cell widths
};

}  // namespace transport
