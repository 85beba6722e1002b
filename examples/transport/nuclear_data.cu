#include "nuclear_data.cuh"

namespace transport {
namespace {

struct CrossSections {
  float scattering;
  float absorption;
};

__host__ __device__ __forceinline__ CrossSections look_up(const Isotope& isotope, float energy) {
  int low = 0;
  int high = kEnergyPoints - 1;
  while (high - low > 1) {
    const int middle = (low + high) / 2;
    (isotope.energy[middle] <= energy ? low : high) = middle;
  }
  const float above = (energy - isotope.energy[low]) / (isotope.energy[high] - isotope.energy[low]);
  const float below = 1 - above;
  return {below * isotope.scattering[low] + above * isotope.scattering[high],
          below * isotope.absorption[low] + above * isotope.absorption[high]};
}

void fill_isotope(Isotope& isotope, float mass, float absorption, Random& random) {
  isotope.mass = mass;
  for (int point = 0; point < kEnergyPoints; ++point) {
    const float jitter = point == 0 ? 0 : random.uniform();
    const float root = (static_cast<float>(point) + jitter) / (kEnergyPoints - 1);
    isotope.energy[point] = root * root;
    isotope.scattering[point] = 0.75f + 0.5f * random.uniform();
    // Slow particles are absorbed more readily, and there are resonances.
    isotope.absorption[point] = absorption * random.exponential() / (root + 0.2f);
  }
}

}  // namespace

void fill_nuclear_data(NuclearData& data) {
  data.materials[kFuel] = {0, 7, 0.16f};
  data.materials[kWater] = {7, 2, 0.3f};
  data.materials[kSteel] = {9, 3, 0.3f};
  constexpr float kMass[kIsotopeCount] = {235, 238, 239, 240, 135, 91, 16, 1, 16, 56, 52, 58};
  constexpr float kAbsorption[kMaterialCount] = {0.2f, 0.04f, 0.1f};
  Random random(0);
  for (int material = 0; material < kMaterialCount; ++material) {
    const Composition& composition = data.materials[material];
    for (int i = 0; i < composition.isotope_count; ++i) {
      const int isotope = composition.first_isotope + i;
      fill_isotope(data.isotopes[isotope], kMass[isotope], kAbsorption[material], random);
    }
  }
}

__host__ __device__ float total_cross_section(const NuclearData& data, const Particle& particle) {
  const Composition& material = data.materials[particle.material];
  float total = 0;
  for (int i = 0; i < material.isotope_count; ++i) {
    const CrossSections found = look_up(data.isotopes[material.first_isotope + i], particle.energy);
    total += material.density * (found.scattering + found.absorption);
  }
  return total;
}

__host__ __device__ Reaction sample_reaction(const NuclearData& data, Particle& particle) {
  const Composition& material = data.materials[particle.material];
  float remaining = particle.random.uniform() * particle.cross_section;
  Reaction reaction{};
  for (int i = 0; i < material.isotope_count && remaining >= 0; ++i) {
    const Isotope& isotope = data.isotopes[material.first_isotope + i];
    const CrossSections found = look_up(isotope, particle.energy);
    reaction = {remaining < material.density * found.absorption, isotope.mass};
    remaining -= material.density * (found.scattering + found.absorption);
  }
  return reaction;
}

}  // namespace transport
