#include "instrument/experiments/roles.h"

#include <fmt/format.h>

#include <charconv>

#include "binary/sass/opcodes.h"

namespace warpglass::instrument::limiter {
namespace {

using binary::Effect;
using binary::MemorySpace;
using binary::Operation;
using binary::RegisterSet;
using binary::Transfer;

const binary::OpcodeFacts& facts_about(const Operation& operation) {
  return binary::facts_of(operation.mnemonic());
}

bool calls_elsewhere(const Operation& operation) {
  return operation.mnemonic() == "CALL" &&
         (operation.targets.empty() || !operation.opcode().starts_with("CALL.REL"));
}

// Those inside brackets. A global address takes two registers, unless it says .U32.
RegisterSet address_registers(const Operation& operation, bool is_wide) {
  RegisterSet found;
  const std::string_view text = operation.operands();
  bool inside = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '[' || text[at] == ']') inside = text[at] == '[';
    if (!inside || text[at] != 'R') continue;
    unsigned number = 0;
    const auto [end, error] = std::from_chars(&text[at] + 1, text.data() + text.size(), number);
    if (error != std::errc() || number >= RegisterSet::kGeneralCount) continue;
    if (text[at - 1] == 'U') number += RegisterSet::kUniform;
    if (number + 1 >= RegisterSet::kEnd) continue;
    found.add(number);
    if (is_wide && !text.substr(end - text.data()).starts_with(".U32")) found.add(number + 1);
  }
  return found & operation.reads;
}

}  // namespace

Role role_of(const Operation& operation) {
  if (!operation.understood || calls_elsewhere(operation)) return Role::kUnsupported;
  if (operation.opcode() == "BRA" || operation.opcode() == "BRA.U") return Role::kJump;
  const binary::OpcodeFacts& facts = facts_about(operation);
  if (facts.effect == Effect::kControl) return Role::kControl;
  if (operation.transfer != Transfer::kNone) return Role::kUnsupported;
  if (facts.effect == Effect::kArithmetic) return Role::kArithmetic;
  if (facts.space == MemorySpace::kShared) return Role::kSharedMemory;
  const bool uses_device_memory = facts.effect == Effect::kFence ||
                                  facts.space == MemorySpace::kGlobal ||
                                  facts.space == MemorySpace::kLocal;
  return uses_device_memory ? Role::kDeviceMemory : Role::kUnsupported;
}

std::string unsupported_action(const Operation& operation) {
  if (calls_elsewhere(operation) || operation.mnemonic() == "LEPC") {
    return "calls separately compiled code, a function pointer, printf or assert";
  }
  if (facts_about(operation).space == MemorySpace::kGeneric) {
    return "uses a generic address, which may be of global or of shared memory";
  }
  return fmt::format("uses {}, whose effects the experiment cannot separate", operation.mnemonic());
}

bool yields_data(const Operation& operation) {
  const Role role = role_of(operation);
  const auto names = [&](const char* word) {
    return operation.sass.find(word) != std::string::npos;
  };
  return role == Role::kDeviceMemory || role == Role::kSharedMemory || names("SR_CLOCK") ||
         names("SR_GLOBALTIMER") || names("SR_PM");
}

bool crosses_lanes(const Operation& operation) { return facts_about(operation).crosses_lanes; }

bool may_finish_late(const Operation& operation) { return facts_about(operation).finishes_late; }

RegisterSet steering_registers(const Operation& operation) {
  const Role role = role_of(operation);
  if (role == Role::kJump || role == Role::kControl) return operation.reads;
  if (role == Role::kArithmetic) return address_registers(operation, /*is_wide=*/false);
  const bool is_wide =
      role == Role::kDeviceMemory && facts_about(operation).space != MemorySpace::kLocal;
  const RegisterSet predicates =
      RegisterSet::range(RegisterSet::kPredicate, RegisterSet::kEnd - RegisterSet::kPredicate);
  // Before sm_90 the text does not show the uniform registers of an access's descriptor.
  const RegisterSet uniform = RegisterSet::range(RegisterSet::kUniform, RegisterSet::kUniformCount);
  return address_registers(operation, is_wide) | (operation.reads & (predicates | uniform));
}

}  // namespace warpglass::instrument::limiter
