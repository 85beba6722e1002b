#pragma once

#include <optional>

#include "instrument/patching/needs.h"

namespace warpglass::instrument {

// The registers and predicates at one instruction.
struct RegisterState {
  binary::RegisterSet live;
  binary::RegisterSet usable;  // what a probe may change, if it puts the live ones back
};

// Which registers a probe gets, and where the program's values stay meanwhile.
class Allocation {
 public:
  // Nothing if too few are usable. None of the predicates `guards` is given for any that will do.
  static std::optional<Allocation> make(const RegisterState& state, const ProbeNeeds& needs,
                                        const binary::RegisterSet& guards);

  void save(binary::Assembler& code) const;
  void restore(binary::Assembler& code) const;
  // Copies the program's value of a register, wherever it is.
  void fetch(binary::Assembler& code, binary::Register into, binary::Register programs) const;

  [[nodiscard]] const std::vector<binary::Register>& groups() const { return groups_; }
  [[nodiscard]] const std::vector<binary::Predicate>& predicates() const { return predicates_; }
  // All that the probe or its saving writes.
  [[nodiscard]] const binary::RegisterSet& changed() const { return changed_; }
  [[nodiscard]] bool saves_predicates() const { return saved_predicates_ != 0; }
  [[nodiscard]] unsigned spilled_registers() const;
  [[nodiscard]] uint32_t stack_bytes() const;

 private:
  struct Parking {
    binary::Register from;
    binary::Register to;
  };
  struct Spill {
    binary::Register first;
    unsigned words;
    int32_t offset = 0;  // from the stack pointer
  };

  void keep(const binary::RegisterSet& live, binary::RegisterSet dead);

  std::vector<binary::Register> groups_;
  std::vector<binary::Predicate> predicates_;
  binary::RegisterSet changed_;
  std::vector<Parking> parked_;
  std::vector<Spill> spills_;
  uint32_t saved_predicates_ = 0;  // a mask
  binary::Register predicate_store_{};
};

}  // namespace warpglass::instrument
