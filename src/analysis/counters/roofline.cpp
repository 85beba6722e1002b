#include "analysis/counters/roofline.h"

#include <algorithm>

namespace warpglass::analysis {

std::vector<Roof> find_roofs(const rules::RuleSet& rules, const rules::Evaluation& evaluation) {
  std::vector<Roof> roofs;
  for (const rules::RoofRule& rule : rules.roofs) {
    Roof roof{rule.name, evaluation.value(rule.peak), evaluation.value(rule.bandwidth)};
    if (!(roof.peak_flops > 0 && roof.peak_bytes > 0)) continue;
    const double flops = evaluation.value(rule.achieved);
    const double traffic = evaluation.value(rule.traffic);
    if (flops > 0) roof.flops = flops;
    if (flops > 0 && traffic == 0) roof.attainable_flops = roof.peak_flops;
    if (flops > 0 && traffic > 0) {
      roof.intensity = flops / traffic;
      roof.attainable_flops = std::min(roof.peak_flops, *roof.intensity * roof.peak_bytes);
    }
    roofs.push_back(roof);
  }
  return roofs;
}

}  // namespace warpglass::analysis
