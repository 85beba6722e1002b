#include "instrument/probes/triggers.h"

#include <cstdlib>

#include "binary/flow/pipeline_step.h"
#include "binary/sass/opcodes.h"
#include "instrument/probe_compiler/words.h"

namespace warpglass::instrument {
namespace {

using SassWords = std::vector<std::string>;

bool is_among(std::string_view word, std::string_view list) {
  for (std::string_view rest = list; !rest.empty();) {
    if (take_word(rest) == word) return true;
  }
  return false;
}

bool has_word(const SassWords& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

uint8_t number_after(const std::string& word, size_t letters) {
  return static_cast<uint8_t>(std::strtoul(word.c_str() + letters, nullptr, 10));
}

// "!P0", "UP1" or "PT".
std::optional<ProgramCondition> condition_named(std::string_view word) {
  ProgramCondition condition{.negated = word.starts_with('!')};
  if (condition.negated) word.remove_prefix(1);
  condition.uniform = word.starts_with('U');
  if (condition.uniform) word.remove_prefix(1);
  if (word.size() != 2 || word[0] != 'P') return std::nullopt;
  if (word[1] != 'T') condition.number = static_cast<uint8_t>(word[1] - '0');
  return condition;
}

// "desc[UR4][R2.64+0x10]" or "[R0.X4+UR5+-0x8]". Global addresses are pairs unless marked .U32.
AddressForm address_named(std::string_view operand, bool is_wide) {
  AddressForm form;
  for (const std::string& term : split_words(operand.substr(operand.rfind('[')), "[]+")) {
    const SassWords parts = split_words(term, ".");
    if (parts.empty() || parts[0] == "RZ" || parts[0] == "URZ") continue;
    if (term.starts_with("UR")) {
      form.uniform = number_after(term, 2);
    } else if (term.starts_with('R')) {
      form.base = number_after(term, 1);
      form.base_is_pair = is_wide && !has_word(parts, "U32");
      if (parts.back().starts_with('X')) form.scale = number_after(parts.back(), 1);
    } else {
      form.offset = static_cast<int32_t>(std::strtol(term.c_str(), nullptr, 16));
    }
  }
  return form;
}

uint8_t bytes_accessed(const SassWords& opcode) {
  uint8_t bytes = 4;
  for (const std::string& word : opcode) {
    if (is_among(word, "U8 S8")) bytes = 1;
    if (is_among(word, "U16 S16")) bytes = 2;
    if (is_among(word, "64 S64 U64 F64 F32x2 F16x4 BF16x4")) bytes = 8;
    if (is_among(word, "128 F32x4 F16x8 BF16x8 LDSM STSM")) bytes = 16;
    if (word == "256") bytes = 32;
  }
  return bytes;
}

uint32_t kinds_of_access(const binary::OpcodeFacts& facts) {
  using namespace where;
  using binary::MemorySpace;
  const auto by_effect = [&](uint32_t load, uint32_t store, uint32_t atomic) {
    if (facts.effect == binary::Effect::kLoad) return load;
    return facts.effect == binary::Effect::kStore ? store : atomic;
  };
  if (facts.effect == binary::Effect::kCopyToShared) return kGlobalLoad | kSharedStore;
  uint32_t kinds = 0;
  if (facts.space == MemorySpace::kGlobal || facts.space == MemorySpace::kGeneric)
    kinds |= by_effect(kGlobalLoad, kGlobalStore, kGlobalAtomic);
  if (facts.space == MemorySpace::kShared || facts.space == MemorySpace::kGeneric)
    kinds |= by_effect(kSharedLoad, kSharedStore, kSharedAtomic);
  return kinds;
}

uint32_t kinds_in_pipeline(binary::PipelineStep step) {
  using namespace where;
  if (step == binary::PipelineStep::kAwaitBarrier)
    return kBarrier | kAfterBarrier | kWait | kAfterWait;
  if (is_wait(step)) return kWait | kAfterWait;
  if (is_async_load(step) || step == binary::PipelineStep::kBulkStore) return kAsyncCopy;
  return is_product(step) ? kProduct : 0;
}

uint32_t other_kinds(const binary::Operation& operation) {
  const std::string_view name = operation.mnemonic();
  if (name == "EXIT") return where::kKernelExit;
  if (name == "RET") return where::kFunctionExit | where::kBranch;
  if (is_among(name, "BRA BRX BRXU JMP JMX JMXU CALL")) return where::kBranch;
  // The compiler also moves a constant by multiplying zeros.
  const bool only_moves = operation.operands().find("-RZ, RZ") != std::string_view::npos;
  return binary::facts_of(name).is_floating_point && !only_moves ? where::kFloatingPoint : 0;
}

void describe_access(Trigger& trigger, const SassWords& opcode, const SassWords& operands) {
  trigger.width = bytes_accessed(opcode);
  const bool is_generic = binary::facts_of(opcode[0]).space == binary::MemorySpace::kGeneric;
  const bool is_wide = is_generic || (trigger.where & where::kGlobal) != 0;
  // A copy to shared memory names that address first, and then the global one.
  for (const std::string& operand : operands) {
    if (!operand.ends_with(']')) continue;
    trigger.address = address_named(operand, is_wide);
    if (!is_wide) break;
  }
  trigger.address.is_generic = is_generic;
  const auto reads = condition_named(operands.back());
  if (reads && trigger.where == where::kGlobalLoad) trigger.conditions[1] = *reads;
  if (is_among(opcode[0], "LDSM STSM")) {
    trigger.lanes = has_word(opcode, "4") ? 32 : has_word(opcode, "2") ? 16 : 8;
  }
}

void describe_branch(Trigger& trigger, const SassWords& opcode, const SassWords& operands) {
  // These ask whether the warp is together, so all its active lanes go the same way.
  if (has_word(opcode, "DIV") || has_word(opcode, "CONV"))
    trigger.conditions[1] = {.negated = true};
  for (const std::string& operand : operands) {
    const bool is_register =
        operand.size() > 1 && operand[0] == 'R' && operand[1] >= '0' && operand[1] <= '9';
    if (is_register) trigger.target = number_after(operand, 1);
  }
}

}  // namespace

std::vector<Trigger> triggers_at(const binary::Operation& operation, uint32_t wanted) {
  const SassWords opcode = split_words(operation.opcode(), ".");
  const uint32_t kinds = wanted & (kinds_of_access(binary::facts_of(operation.mnemonic())) |
                                   kinds_in_pipeline(pipeline_step(operation)) |
                                   other_kinds(operation) | where::kInstruction);
  if (kinds == 0) return {};
  const SassWords operands = split_words(operation.operands(), ", ");
  std::string_view text = operation.sass;
  const auto guard = condition_named(text.starts_with('@') ? take_word(text).substr(1) : "");
  const auto first = condition_named(operands.empty() ? std::string_view() : operands[0]);
  std::vector<Trigger> triggers;
  for (uint32_t bit = 1; bit <= kinds; bit <<= 1) {
    if ((kinds & bit) == 0) continue;
    Trigger& trigger = triggers.emplace_back(Trigger{bit});
    if (guard) trigger.conditions[0] = *guard;
    if (first && operation.transfer != binary::Transfer::kNone) trigger.conditions[1] = *first;
    if (bit == where::kBranch) describe_branch(trigger, opcode, operands);
    if ((bit & (where::kGlobal | where::kShared)) != 0 && !operands.empty()) {
      describe_access(trigger, opcode, operands);
    }
  }
  return triggers;
}

bool regroups_lanes(const binary::Operation& operation) {
  return is_among(operation.mnemonic(), "BSYNC WARPSYNC BAR EXIT") &&
         operation.opcode().find("COLLECTIVE") == std::string_view::npos;
}

}  // namespace warpglass::instrument
