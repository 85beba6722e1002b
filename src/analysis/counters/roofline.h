#pragma once

#include <optional>
#include <vector>

#include "rules/evaluation.h"

// How near is a kernel to what its arithmetic and its DRAM traffic allow?
namespace warpglass::analysis {

// All rates are per second.
struct Roof {
  std::string_view name;
  double peak_flops = 0;
  double peak_bytes = 0;
  // These are unknown if the kernel does no such arithmetic, and the intensity also if it moves no
  // bytes.
  std::optional<double> flops, intensity, attainable_flops;

  [[nodiscard]] double ridge() const { return peak_flops / peak_bytes; }
  [[nodiscard]] std::optional<double> headroom() const {
    return attainable_flops ? std::optional(*attainable_flops / *flops) : std::nullopt;
  }
};

// Those whose peaks are known.
std::vector<Roof> find_roofs(const rules::RuleSet& rules, const rules::Evaluation& evaluation);

}  // namespace warpglass::analysis
