#include "binary/flow/operands.h"

#include <algorithm>
#include <charconv>

#include "binary/flow/operand_widths.h"
#include "binary/sass/opcodes.h"

namespace warpglass::binary {
namespace {

// No operand of a known instruction but wgmma's has more.
constexpr unsigned kWidestOperand = 8;

struct NamedRegister {
  unsigned first = 0;  // of its file
  unsigned count = 0;
  std::optional<unsigned> number;  // none for RZ, PT and their like
  size_t at = 0;
  std::string_view rest;

  [[nodiscard]] bool is_predicate() const { return first >= RegisterSet::kPredicate; }
  [[nodiscard]] bool is_uniform() const { return first == RegisterSet::kUniform; }
  [[nodiscard]] RegisterSet spanning(unsigned words) const {
    if (!number || *number >= count) return {};
    return RegisterSet::range(first + *number,
                              is_predicate() ? 1 : std::min(words, count - *number));
  }
};

std::optional<NamedRegister> next_register(std::string_view text, size_t from = 0) {
  const auto is_word = [&](size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<uint8_t>(text[at])) != 0 || text[at] == '_');
  };
  for (size_t at = from; at + 1 < text.size(); ++at) {
    if (at > 0 && (is_word(at - 1) || text[at - 1] == '.')) continue;
    const bool uniform = text[at] == 'U';
    size_t end = at + (uniform ? 2 : 1);
    const char file = text[end - 1];
    if ((file != 'R' && file != 'P') || end == text.size()) continue;
    NamedRegister found{RegisterSet::kGeneral, RegisterSet::kGeneralCount};
    if (uniform) found = {RegisterSet::kUniform, RegisterSet::kUniformCount};
    if (file == 'P') {
      found = {uniform ? RegisterSet::kUniformPredicate : RegisterSet::kPredicate,
               RegisterSet::kPredicateCount};
    }
    unsigned number = 0;
    const auto parsed = std::from_chars(&text[end], text.data() + text.size(), number);
    if (parsed.ec == std::errc()) {
      found.number = number;
      end = parsed.ptr - text.data();
    } else if (text[end++] != (file == 'R' ? 'Z' : 'T')) {
      continue;
    }
    if (is_word(end)) continue;
    found.at = at;
    found.rest = text.substr(end);
    return found;
  }
  return std::nullopt;
}

std::vector<std::string_view> split_operands(std::string_view text) {
  std::vector<std::string_view> operands;
  // The names of symbols follow these, and may look like anything.
  for (const char* mark : {"`(", "32@"}) {
    const size_t start = text.find(mark);
    if (start == std::string_view::npos) continue;
    const size_t after = text.find(", ", start);
    operands = split_operands(text.substr(0, start));
    if (text.substr(0, start).ends_with(", ")) operands.emplace_back();
    if (after == std::string_view::npos) return operands;
    for (const auto more : split_operands(text.substr(after + 2))) operands.push_back(more);
    return operands;
  }
  while (!text.empty()) {
    operands.push_back(text.substr(0, text.find(", ")));
    text.remove_prefix(std::min(text.size(), operands.back().size() + 2));
  }
  return operands;
}

bool is_address(std::string_view operand) { return operand.find('[') != std::string_view::npos; }

bool is_predicate_operand(std::string_view operand) {
  const auto named = next_register(operand);
  return named && named->is_predicate();
}

// Results come first: some predicates, a register, and then predicates for carries.
size_t count_results(const Operation& operation, const std::vector<std::string_view>& operands) {
  const OperandRule rule = facts_of(operation.mnemonic()).rule;
  if (operands.empty() || rule == OperandRule::kNoResult || rule == OperandRule::kJump) return 0;
  if (rule == OperandRule::kCompare || operation.mnemonic() == "DSETP") return 2;
  if (operation.mnemonic() == "FCHK") return 1;
  if (operation.mnemonic() == "B2R") return operands.size();
  if (rule == OperandRule::kVote) return operands.size() - 1;
  size_t count = 0;
  while (count < operands.size() && is_predicate_operand(operands[count])) ++count;
  if (count == operands.size() || is_address(operands[count])) return count;
  for (++count; count + 1 < operands.size() && is_predicate_operand(operands[count]);) ++count;
  return count;
}

RegisterSet address_registers(const Operation& operation, std::string_view operand,
                              bool is_shared) {
  const bool is_global = has_modifier(operation.opcode(), "E") && !is_shared;
  const bool is_constant = operand.find("c[0x") != std::string_view::npos &&
                           operand.find("desc[") == std::string_view::npos;
  const bool only_uniform = operation.mnemonic().starts_with('U') && !is_constant;
  RegisterSet used;
  // Before sm_90, the text leaves out which uniform registers hold the descriptor.
  if (is_global && !operand.starts_with("desc[")) {
    used = RegisterSet::range(RegisterSet::kUniform, RegisterSet::kUniformCount);
  }
  for (auto named = next_register(operand); named; named = next_register(operand, named->at + 1)) {
    const std::string_view before = operand.substr(0, named->at);
    const bool is_pair = named->rest.starts_with(".64") || before.ends_with("desc[") ||
                         before.ends_with("cx[") || (is_global && !named->rest.starts_with(".U32"));
    const bool is_longer = before.ends_with("gdesc[") || only_uniform;
    used |= named->spanning(is_longer ? (only_uniform ? kWidestOperand : 4) : is_pair ? 2 : 1);
  }
  return used;
}

// A mask in the last operand says which predicates these move to or from a register.
void add_packed_predicates(Operation& operation, std::string_view last_operand) {
  const std::string_view name = operation.mnemonic();
  const bool packs = name == "P2R" || name == "UP2UR";
  if (!packs && name != "R2P" && name != "UR2UP") return;
  unsigned mask = ~0U;
  if (last_operand.starts_with("0x")) {
    std::from_chars(last_operand.data() + 2, last_operand.data() + last_operand.size(), mask, 16);
  } else {
    operation.guarded = true;
  }
  const unsigned first = name[0] == 'U' ? RegisterSet::kUniformPredicate : RegisterSet::kPredicate;
  for (unsigned bit = 0; bit < RegisterSet::kPredicateCount; ++bit) {
    if ((mask >> bit & 1) != 0) (packs ? operation.reads : operation.writes).add(first + bit);
  }
}

}  // namespace

void read_operands(Operation& operation) {
  const std::vector<std::string_view> operands = split_operands(operation.operands());
  const OperandRule rule = facts_of(operation.mnemonic()).rule;
  const std::optional<OperandWidths> widths = operand_widths(operation);
  const size_t results = count_results(operation, operands);
  const bool has_guard = operation.sass.starts_with('@');
  if (const auto guard = next_register(operation.sass); guard && has_guard) {
    operation.reads = guard->spanning(1);
  }

  size_t value = 0;
  for (size_t index = 0; index < operands.size(); ++index) {
    const std::string_view operand = operands[index];
    if (is_address(operand)) {
      operation.reads |=
          address_registers(operation, operand, operation.mnemonic() == "LDGSTS" && index == 0);
      if (operand.find("c[0x") != std::string_view::npos && !operand.starts_with("desc")) ++value;
      continue;
    }
    const auto named = next_register(operand);
    const size_t position = named && named->is_predicate() ? 0 : std::min<size_t>(value++, 3);
    if (!named) continue;
    const RegisterSet used = named->spanning(widths ? (*widths)[position] : kWidestOperand);
    if (index < results || !widths) operation.writes |= used;
    if (index >= results || !widths) operation.reads |= used;
  }
  if (!operands.empty()) add_packed_predicates(operation, operands.back());

  const bool writes_in_part = (operation.mnemonic() == "MOV" && operands.size() > 2) ||
                              operation.opcode().find(".MRG") != std::string_view::npos;
  operation.guarded = operation.guarded || has_guard || writes_in_part || !widths;
  const bool indexes_registers = operation.sass.find(" R[") != std::string::npos;
  const bool may_be_wider =
      rule == OperandRule::kUnknown || (rule == OperandRule::kWarpgroup && !widths);
  operation.understood = !indexes_registers && !may_be_wider;
}

}  // namespace warpglass::binary
