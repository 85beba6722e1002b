#pragma once

#include <map>
#include <set>
#include <string>

#include "instrument/probe_compiler/wide_arithmetic.h"

namespace warpglass::instrument {

// What each of a PTX function's registers holds at the point that its translation has reached. A
// condition stands in the low word.
class PtxRegisters {
 public:
  explicit PtxRegisters(StepBuilder& steps) : steps_(steps) {}

  // Also of a number or a special register. Throws Error for any other name that was never set.
  Wide get(const std::string& name);
  // "%p1" or "!%p1"; it holds for "".
  Term condition(const std::string& name);
  // In the lanes in which `guard` holds.
  void set(const std::string& name, Wide number, Term guard = kAlways);

  // From pin() to release(), these are variables, so that they carry over from turn to turn.
  void pin(const std::set<std::string>& names);
  void release();

 private:
  std::optional<Wide> special(const std::string& name);

  StepBuilder& steps_;
  std::map<std::string, Wide> values_;
  std::map<std::string, Wide> variables_;
};

// NVRTC names its conditions %p1, %p2 and so on.
inline bool names_condition(const std::string& name) { return name.starts_with("%p"); }

}  // namespace warpglass::instrument
