#pragma once

#include <optional>

#include "binary/flow/liveness.h"
#include "instrument/patching/allocation.h"
#include "instrument/patching/register_budget.h"

namespace warpglass::instrument {

// What is known of the places in one section at which a probe may stand. Refers to its arguments.
class SiteFacts {
 public:
  SiteFacts(const binary::CodeSection& section, const binary::SectionFlow& flow,
            const binary::Liveness& liveness, RegisterBudget budget);

  // Why the instruction cannot be run from another place.
  [[nodiscard]] std::optional<Hazard> hazard_of_moving(uint32_t offset) const;
  [[nodiscard]] RegisterState registers_before(uint32_t offset) const;
  // Those of the loads and stores just before: a probe that takes one may have to wait.
  [[nodiscard]] binary::RegisterSet recently_accessed(uint32_t offset) const;
  // Why an allocation failed.
  [[nodiscard]] Hazard shortage_for(const ProbeNeeds& needs) const;
  [[nodiscard]] unsigned cycles_before(uint32_t offset) const {
    return cycles_.at(offset / binary::kInstructionBytes);
  }

 private:
  const binary::CodeSection& section_;
  const binary::SectionFlow& flow_;
  std::vector<binary::RegisterSet> live_;
  std::vector<uint8_t> cycles_;
  std::vector<bool> in_collective_;
  binary::RegisterSet allocated_;
  binary::RegisterSet untraded_;
  std::vector<bool> has_given_;  // by block
  binary::RegisterSet unwatched_;
};

}  // namespace warpglass::instrument
