#include "instrument/probe_compiler/ptx_registers.h"

#include <cctype>
#include <utility>

#include "base/error.h"
#include "base/names.h"
#include "instrument/probe_compiler/ptx.h"

namespace warpglass::instrument {

std::optional<Wide> PtxRegisters::special(const std::string& name) {
  constexpr auto kBlock = static_cast<uint32_t>(LaunchFact::kBlockDim);
  constexpr auto kGrid = static_cast<uint32_t>(LaunchFact::kGridDim);
  struct Source {
    std::string_view name;  // without ".x", ".y" or ".z"
    Op op;
    uint32_t detail;
  };
  constexpr std::array<Source, 13> kSources{{{"%laneid", Op::kSpecial, 0x00},
                                             {"%tid", Op::kSpecial, 0x21},
                                             {"%ctaid", Op::kSpecial, 0x25},
                                             {"%lanemask_eq", Op::kSpecial, 0x38},
                                             {"%lanemask_lt", Op::kSpecial, 0x39},
                                             {"%lanemask_le", Op::kSpecial, 0x3a},
                                             {"%lanemask_gt", Op::kSpecial, 0x3b},
                                             {"%smid", Op::kSpecial, 0x43},
                                             {"%ntid", Op::kLaunchConstant, kBlock},
                                             {"%nctaid", Op::kLaunchConstant, kGrid},
                                             {"%clock", Op::kClock, 0x50},
                                             {"%clock64", Op::kClock, 0x50},
                                             {"%globaltimer", Op::kClock, 0x52}}};
  if (name == "WARP_SZ") return Wide::of(32);
  const size_t dot = name.find('.');
  const uint32_t axis = dot == std::string::npos ? 0 : static_cast<uint32_t>(name.back() - 'x') % 3;
  for (const Source& source : kSources) {
    if (name.compare(0, dot, source.name) != 0) continue;
    const Step step{.op = source.op, .detail = source.detail + axis};
    if (source.op != Op::kClock) return Wide{steps_.ask(step), 0};
    const Term now = steps_.perform(step);
    return Wide{now, now.next()};
  }
  return std::nullopt;
}

Wide PtxRegisters::get(const std::string& name) {
  if (const auto found = variables_.find(name); found != variables_.end()) {
    const Term low = steps_.read(found->second.low);
    if (names_condition(name)) return {steps_.compare(low, relation::kGreater, 0), 0};
    return {low, steps_.read(found->second.high)};
  }
  if (const auto found = values_.find(name); found != values_.end()) return found->second;
  if (name[0] == '-' || std::isdigit(static_cast<unsigned char>(name[0])) != 0) {
    return Wide::of(ptx_number(name));
  }
  if (const auto value = special(name)) return *value;
  if (names_condition(name) || name.starts_with("%r"))
    return {};  // never set, so any value will do
  if (name.starts_with("__local_depot") || name.starts_with("%SP")) {
    fail("a probe cannot have an array that it indexes at run time");
  }
  if (name.starts_with('%')) fail("a probe cannot read {}", name);
  fail("a probe cannot use {}: its only variables in memory are its figures", demangle(name));
}

Term PtxRegisters::condition(const std::string& name) {
  if (name.empty()) return kAlways;
  const bool negated = name[0] == '!';
  Term holds = get(name.substr(negated ? 1 : 0)).low;
  if (holds.is_constant() && holds != kNever) holds = kAlways;
  return negated ? !holds : holds;
}

void PtxRegisters::set(const std::string& name, Wide number, Term guard) {
  if (const auto found = variables_.find(name); found != variables_.end()) {
    const Wide home = found->second;
    steps_.assign(home.low, names_condition(name) ? steps_.select(number.low, 1, 0) : number.low,
                  guard);
    return steps_.assign(home.high, number.high, guard);
  }
  const auto [known, is_new] = values_.try_emplace(name, number);
  if (is_new) return;
  Wide& held = known->second;
  if (names_condition(name)) {
    held.low = steps_.either(steps_.both(guard, number.low), steps_.both(!guard, held.low));
  } else {
    held = WideArithmetic(steps_).select(guard, number, held);
  }
}

void PtxRegisters::pin(const std::set<std::string>& names) {
  for (const std::string& name : names) {
    Wide initial = values_[name];
    if (names_condition(name)) initial.low = steps_.select(initial.low, 1, 0);
    variables_[name] = {steps_.new_variable(initial.low), steps_.new_variable(initial.high)};
  }
}

void PtxRegisters::release() {
  for (const auto& [name, home] : std::exchange(variables_, {})) {
    values_[name] =
        names_condition(name) ? Wide{steps_.compare(home.low, relation::kGreater, 0), 0} : home;
  }
}

}  // namespace warpglass::instrument
