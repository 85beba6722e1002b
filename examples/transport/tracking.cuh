#pragma once

#include "nuclear_data.cuh"

namespace transport {

// Follows the particle with this number from birth to census, absorption or escape.
__host__ __device__ void track_particle(const NuclearData& data, unsigned number, Tallies& tallies);

}  // namespace transport
