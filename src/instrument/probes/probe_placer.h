#pragma once

#include "instrument/probe_compiler/step_encoding.h"
#include "instrument/probes/probed_cubin.h"

namespace warpglass::instrument {

// Finds the places at which probes want to run, and hands their code to the patcher. It must live
// until that has finished.
class ProbePlacer {
 public:
  ProbePlacer(Patcher& patcher, std::span<const ProbeFile> files, uint32_t tables_symbol)
      : patcher_(patcher), files_(files), tables_symbol_(tables_symbol) {}

  // Adds the section's sites to `part`. Their numbers follow those of `earlier`, if there is one.
  void place(const binary::CodeSection& section, const ProbedPart* earlier, ProbedPart& part);

 private:
  struct ProbePoint {
    ProbedSpan span;
    Trigger trigger;
  };
  struct Code {
    AllocatedSteps steps;
    ProbeNeeds needs;
  };

  [[nodiscard]] std::vector<ProbePoint> points_in(const binary::CodeSection& section,
                                                  uint32_t wanted) const;
  const Code& code_for(const ProbeFile& file, const ProbeFile::Probe& probe,
                       const Trigger& trigger);
  [[nodiscard]] uint32_t cheapest_offset(const ProbedSpan& span, const ProbeNeeds& needs) const;
  // Gives the reason against it, or "".
  std::string insert(const ProbePoint& point, const Code& code, const StepLinks& links);

  Patcher& patcher_;
  std::span<const ProbeFile> files_;
  uint32_t tables_symbol_;
  std::map<std::pair<const ProbeFile::Probe*, Trigger>, Code> codes_;
};

}  // namespace warpglass::instrument
