#pragma once

#include <memory>
#include <optional>

#include "binary/flow/code_map.h"
#include "binary/flow/flow.h"
#include "instrument/patching/needs.h"

namespace warpglass::instrument {

struct PatchCounts {
  uint64_t probes = 0;
  uint64_t spilling = 0;  // of those, the ones that save registers on the stack
  std::map<Hazard, uint64_t> skipped;
};

// Puts code before any instruction of a cubin, without changing what the program computes or how
// many of its blocks fit on an SM. Sections are known by their ELF index. Refers to its arguments.
class Patcher {
 public:
  using Emit = std::function<void(ProbeSite&)>;

  Patcher(binary::Cubin& cubin, const binary::CodeMap& map, const binary::ModuleFlow& flow);
  ~Patcher();

  [[nodiscard]] binary::Cubin& cubin() const;
  [[nodiscard]] const binary::CodeMap& map() const;
  [[nodiscard]] const binary::ModuleFlow& flow() const;

  // Why no such probe can stand before the instruction. Counts nothing.
  [[nodiscard]] std::optional<Hazard> hazard_at(uint32_t section, uint32_t offset,
                                                const ProbeNeeds& needs) const;
  // How many registers the probe would have to save on the stack there: for choosing among sites.
  [[nodiscard]] unsigned spills_at(uint32_t section, uint32_t offset,
                                   const ProbeNeeds& needs) const;
  // Adds a probe, or counts and returns the reason against it. `emit` is called by finish(). Probes
  // at one instruction run in the order of these calls. Those at a kernel's offset 0 run after that
  // instruction, which only loads R1.
  std::optional<Hazard> insert(uint32_t section, uint32_t offset, const ProbeNeeds& needs,
                               Emit emit);
  // The same, just after an instruction that is no branch, call, return or exit.
  std::optional<Hazard> insert_after(uint32_t section, uint32_t offset, const ProbeNeeds& needs,
                                     Emit emit);
  // At one of the map's own sites, where a probe within R4 to R21 is safe even with no analysis.
  void insert_at_site(uint32_t section, const Site& site, const ProbeNeeds& needs, Emit emit);
  // Stands in for the instruction at a kernel's entry. Call tracing does this, and only one can.
  // The code must load R1. R0 to R21 and all predicates are free.
  void replace_entry(uint32_t section, Emit emit, uint32_t stack_bytes);

  // Writes the probes into the cubin, and raises its stack sizes and register counts.
  // `gets_twins` says that pair_with_original() comes next.
  PatchCounts finish(bool gets_twins = false);

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace warpglass::instrument
