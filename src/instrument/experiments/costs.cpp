#include "instrument/experiments/costs.h"

#include <algorithm>
#include <cstdlib>

#include "instrument/experiments/selections.h"
#include "instrument/experiments/slice.h"

namespace warpglass::instrument::limiter {
namespace {

using binary::Effect;
using binary::MemorySpace;

constexpr binary::Field kSharedOffset{40, 24};
constexpr binary::Field kSpecialRegister{72, 8};
constexpr unsigned kZeroRegister = 255;

const binary::OpcodeFacts& facts_of_node(const Node& node) {
  return binary::facts_of(node.operation.mnemonic());
}

bool has_text(const Node& node, std::string_view text) {
  return node.reachable && node.operation.sass.find(text) != std::string::npos;
}

bool has_cost(const Node& node, Cost cost) {
  const binary::OpcodeFacts& facts = facts_of_node(node);
  const std::string_view name = node.operation.mnemonic();
  switch (cost) {
    case Cost::kBankConflicts:  // one address would serve a wide access faster than any cure can
      return (name == "LDS" || name == "STS") && !has_text(node, ".128");
    case Cost::kBarriers:
      return node.operation.opcode().starts_with("BAR.SYNC");
    case Cost::kAtomics:
      return facts.effect == Effect::kAtomic || facts.effect == Effect::kReduction;
    case Cost::kSpecialFunctions:
      return name == "MUFU";
    case Cost::kDoubles:
      return facts.rule == binary::OperandRule::kDouble;
    case Cost::kLocalMemory:
      return facts.space == MemorySpace::kLocal;
    default:
      return node.role == Role::kDeviceMemory;
  }
}

// Random numbers and hashes come from multiplying by large odd constants. A
// division by a constant multiplies too, but keeps the upper half.
bool scrambles(const Node& node) {
  const std::string_view operands = node.operation.operands();
  const size_t at = operands.find("0x");
  if (node.operation.opcode() != "IMAD" || at == std::string_view::npos ||
      operands.find("c[") != operands.npos)
    return false;
  const uint64_t constant = std::strtoull(&operands[at], nullptr, 16);
  return constant >= 1 << 20 && constant % 2 == 1;
}

}  // namespace

CostRemover::CostRemover(ByteView cubin, const std::string& symbol)
    : kernel_(cubin, symbol, KernelInCubin::RarePaths::kSkip) {
  Slice slice(code_);
  is_understood_ = true;
  for (uint32_t i = 0; i < code_.size(); ++i) {
    if (!code_[i].reachable) continue;
    is_understood_ = is_understood_ && code_[i].role != Role::kUnsupported;
    slice.add(i, steering_registers(code_[i].operation));
  }
  steering_ = slice.members();
}

bool CostRemover::steers_by(MemorySpace space) const {
  for (uint32_t i = 0; i < code_.size(); ++i) {
    if (steering_[i] && yields_data(code_[i].operation) && facts_of_node(code_[i]).space == space)
      return true;
  }
  return false;
}

Selection CostRemover::instructions_of(Cost cost) const {
  Selection chosen = cost == Cost::kArithmetic ? memory_only(code_) : fixed_instructions(code_);
  for (uint32_t i = 0; i < code_.size(); ++i) {
    const bool is_own_arithmetic = cost == Cost::kSpecialFunctions || cost == Cost::kDoubles;
    chosen[i] = !chosen[i] && (cost == Cost::kArithmetic || has_cost(code_[i], cost)) &&
                !(is_own_arithmetic && steering_[i]);
  }
  return chosen;
}

// Wrong values reach shared memory, so nothing that is loaded from there may steer. What steers
// from global memory is taken to be the kernel's input, which these versions load as it is.
std::optional<Bytes> CostRemover::without(std::span<const Cost> costs) {
  if (!is_understood_ || steers_by(MemorySpace::kShared) || steers_by(MemorySpace::kNone))
    return std::nullopt;
  KernelCode code = code_;
  Selection kept(code.size(), true);
  for (const Cost cost : costs) {
    const Selection chosen = instructions_of(cost);
    if (std::ranges::count(chosen, true) == 0) return std::nullopt;
    if (cost == Cost::kArithmetic && steers_by(MemorySpace::kLocal)) return std::nullopt;
    for (uint32_t i = 0; i < code.size(); ++i) {
      if (!chosen[i]) continue;
      if (steering_[i] && cost != Cost::kArithmetic) return std::nullopt;
      if (cost == Cost::kBankConflicts)
        code[i].bits.set(binary::field::kSourceA, kZeroRegister).set(kSharedOffset, 0);
      if (cost != Cost::kBankConflicts) kept[i] = false;
    }
  }
  return kernel_.version(code, kept);
}

Bytes CostRemover::with_swapped_indexes() {
  constexpr unsigned kThreadX = 0x21;
  constexpr unsigned kThreadY = 0x22;
  KernelCode code = code_;
  for (Node& node : code) {
    if (has_text(node, "SR_TID.X")) node.bits.set(kSpecialRegister, kThreadY);
    if (has_text(node, "SR_TID.Y")) node.bits.set(kSpecialRegister, kThreadX);
  }
  return kernel_.version(code, Selection(code.size(), true));
}

// A kernel that takes its work from a counter would share it out among the copies.
bool CostRemover::repeats_along(unsigned dimension) const {
  const std::string index = std::string("SR_CTAID.") + "XYZ"[dimension];
  for (uint32_t i = 0; i < code_.size(); ++i) {
    const bool calls_out = code_[i].reachable && code_[i].role == Role::kUnsupported &&
                           code_[i].operation.transfer != binary::Transfer::kNone;
    if (calls_out || has_text(code_[i], index) ||
        (steering_[i] && facts_of_node(code_[i]).effect == Effect::kAtomic))
      return false;
  }
  return true;
}

std::map<std::string, double> CostRemover::facts() const {
  double loads = 0;
  double look_ups = 0;
  double divisions = 0;
  double wide_divisions = 0;
  for (uint32_t i = 0; i < code_.size(); ++i) {
    const Node& node = code_[i];
    // An integer division starts from a reciprocal that is rounded up.
    divisions += has_text(node, "I2F") && has_text(node, ".RP") ? 1 : 0;
    wide_divisions += has_text(node, "I2F.U64.RP") ? 1 : 0;
    if (!node.reachable || node.operation.mnemonic() != "LDG") continue;
    ++loads;
    Slice address(code_);
    bool looks_up = address.add(i, steering_registers(node.operation)).has_value();
    for (uint32_t j = 0; j < code_.size() && !looks_up; ++j)
      looks_up = address.members()[j] && scrambles(code_[j]);
    look_ups += looks_up ? 1 : 0;
  }
  return {{"look_up_share", loads != 0 ? look_ups / loads : 0},
          {"integer_divisions", divisions},
          {"wide_divisions", wide_divisions}};
}

}  // namespace warpglass::instrument::limiter
