#include "instrument/patching/site_facts.h"

#include "binary/sass/opcodes.h"
#include "instrument/patching/in_flight.h"

namespace warpglass::instrument {

using binary::kInstructionBytes;
using binary::RegisterSet;

namespace {

RegisterSet registers_within(uint32_t count) {
  return (RegisterSet::range(0, count - kReservedRegisters) | binary::kPredicates) -
         operands(binary::kStackPointer);
}

}  // namespace

std::string_view describe(Hazard hazard) {
  switch (hazard) {
    case Hazard::kNotAnalysed:
      return "nvdisasm did not explain the code";
    case Hazard::kNoStack:
      return "the kernel does not set up its stack as the CUDA compiler does";
    case Hazard::kFixedInPlace:
      return "the instruction depends on its address";
    case Hazard::kInCollective:
      return "diverged lanes run the instruction together";
    case Hazard::kRegistersInFlight:
      return "the registers belong to work that no scoreboard watches";
    case Hazard::kTooFewRegisters:
      break;
  }
  return "the kernel has too few registers";
}

SiteFacts::SiteFacts(const binary::CodeSection& section, const binary::SectionFlow& flow,
                     const binary::Liveness& liveness, RegisterBudget budget)
    : section_(section),
      flow_(flow),
      live_(liveness.in_section(section.index)),
      cycles_(cycles_in_flight(section.instructions, flow)),
      allocated_(registers_within(budget.available)),
      untraded_(registers_within(budget.untraded)),
      has_given_(blocks_after_giving(flow)),
      unwatched_(unwatched_registers(flow)) {
  bool collective = false;
  for (const binary::Operation& operation : flow.operations) {
    collective = collective || operation.opcode().starts_with("WARPSYNC.COLLECTIVE");
    in_collective_.push_back(collective);
    collective = collective && operation.mnemonic() != "ENDCOLLECTIVE";
  }
}

std::optional<Hazard> SiteFacts::hazard_of_moving(uint32_t offset) const {
  if (in_collective_.at(offset / kInstructionBytes)) return Hazard::kInCollective;
  if (!binary::can_move(section_.at(offset))) return Hazard::kFixedInPlace;
  return std::nullopt;
}

RegisterState SiteFacts::registers_before(uint32_t offset) const {
  return {live_.at(offset / kInstructionBytes),
          (has_given_[flow_.block_at(offset)] ? allocated_ : untraded_) - unwatched_};
}

RegisterSet SiteFacts::recently_accessed(uint32_t offset) const {
  constexpr uint32_t kLookBack = 24;
  const uint32_t end = offset / kInstructionBytes;
  RegisterSet accessed;
  for (uint32_t index = end - std::min(end, kLookBack); index < end; ++index) {
    const binary::Operation& operation = flow_.operations[index];
    if (binary::facts_of(operation.mnemonic()).completion != binary::Completion::kScoreboard)
      continue;
    accessed |= operation.reads | operation.writes;
  }
  return accessed & binary::kGeneralRegisters;
}

Hazard SiteFacts::shortage_for(const ProbeNeeds& needs) const {
  const bool would_do = Allocation::make({{}, allocated_}, needs, {}).has_value();
  return would_do && !unwatched_.empty() ? Hazard::kRegistersInFlight : Hazard::kTooFewRegisters;
}

}  // namespace warpglass::instrument
