#pragma once

#include <map>

#include "collect/probes/figure_layout.h"
#include "instrument/probes/probe_file.h"

namespace warpglass::test {

// Runs a file's probes as a warp would, step by step and in the registers that they were given, so
// that the compiler is tested without a GPU.
class SimulatedWarp {
 public:
  explicit SimulatedWarp(const instrument::ProbeFile& file);

  // The warp is the first of block 0. The site's address is in R2 and R3, and its guard in P0.
  struct Lanes {
    uint32_t active = UINT32_MAX;
    uint32_t guard = UINT32_MAX;
    std::array<uint64_t, 32> addresses{};
  };
  void run(uint32_t where, const Lanes& lanes, uint8_t width = 4);

  // A figure's values, and a figure's records with their first words.
  [[nodiscard]] std::vector<uint64_t> values(const std::string& figure) const;
  [[nodiscard]] std::vector<std::vector<uint64_t>> records(const std::string& figure) const;

 private:
  class Run;
  [[nodiscard]] const collect::FigureRegion& region(const std::string& figure) const;

  const instrument::ProbeFile& file_;
  std::vector<format::ProbedFile> declared_;
  std::vector<collect::FigureRegion> regions_;
  Bytes tables_;
  std::vector<uint64_t> memory_;
};

}  // namespace warpglass::test
