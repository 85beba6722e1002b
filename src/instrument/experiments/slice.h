#pragma once

#include <optional>
#include <unordered_set>

#include "instrument/experiments/kernel_code.h"

namespace warpglass::instrument::limiter {

// The instructions whose results may reach some uses of registers, over all paths. It stops at
// loaded data. Each register is followed past each instruction once for each condition.
class Slice {
 public:
  explicit Slice(const KernelCode& code) : code_(code), members_(code.size()) {}

  // Adds all that feeds these registers where instruction `user` reads them. Gives an instruction
  // that yields data, if it met a new one.
  std::optional<uint32_t> add(uint32_t user, const binary::RegisterSet& registers);

  [[nodiscard]] const Selection& members() const { return members_; }

 private:
  // A register whose value matters just before an instruction, in the lanes where `guard` holds.
  struct Demand {
    uint32_t before;
    uint16_t number;
    uint16_t guard;
  };

  void demand_reads(uint32_t user, const binary::RegisterSet& registers);
  void demand(Demand wanted);
  // What is still wanted before `index`, of what is wanted after it.
  std::optional<Demand> pass(uint32_t index, Demand wanted);

  const KernelCode& code_;
  Selection members_;
  std::vector<Demand> waiting_;
  std::unordered_set<uint64_t> seen_;
  std::optional<uint32_t> data_;
};

}  // namespace warpglass::instrument::limiter
