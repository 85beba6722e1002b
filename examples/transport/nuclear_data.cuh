#pragma once

#include "particle.cuh"

namespace transport {

constexpr int kIsotopeCount = 12;
constexpr int kEnergyPoints = 400;

// Made-up cross-sections, tabulated on each isotope's own energy grid.
struct Isotope {
  float energy[kEnergyPoints];
  float scattering[kEnergyPoints];
  float absorption[kEnergyPoints];
  float mass;
};

struct Composition {
  int first_isotope;
  int isotope_count;
  float density;  // of each of its isotopes
};

struct alignas(16) NuclearData {
  Isotope isotopes[kIsotopeCount];
  Composition materials[kMaterialCount];
};

struct Reaction {
  bool absorbs;
  float target_mass;
};

void fill_nuclear_data(NuclearData& data);

// Collisions per unit length in the particle's material.
__host__ __device__ float total_cross_section(const NuclearData& data, const Particle& particle);

__host__ __device__ Reaction sample_reaction(const NuclearData& data, Particle& particle);

}  // namespace transport
