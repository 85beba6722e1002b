#include "binary/flow/operand_widths.h"

#include <algorithm>
#include <charconv>

#include "binary/sass/opcodes.h"

namespace warpglass::binary {
namespace {

using Modifiers = std::vector<std::string_view>;

constexpr OperandWidths each_of(unsigned words) { return {words, words, words, words}; }

Modifiers modifiers_of(std::string_view opcode) {
  Modifiers modifiers;
  for (size_t dot = opcode.find('.'); dot != std::string_view::npos; dot = opcode.find('.')) {
    opcode.remove_prefix(dot + 1);
    modifiers.push_back(opcode.substr(0, opcode.find('.')));
  }
  return modifiers;
}

bool is_wide_type(std::string_view modifier) {
  return modifier == "64" || modifier == "U64" || modifier == "S64" || modifier == "F64";
}

std::optional<OperandWidths> plain_widths(const Operation& operation) {
  const std::string_view opcode = operation.opcode();
  const std::string_view name = operation.mnemonic();
  if (name == "IMAD" || name == "UIMAD") {
    if (has_modifier(opcode, "WIDE")) return OperandWidths{2, 1, 1, 2};
    if (has_modifier(opcode, "HI")) return OperandWidths{1, 1, 1, 2};
  }
  if (name == "CS2R" || name == "CS2UR") return each_of(has_modifier(opcode, "32") ? 1 : 2);
  if (name == "LEPC" || name == "ULEPC") return each_of(2);
  // A shift takes its 64 bits from two operands.
  if (name == "SHF" || name == "USHF") return each_of(1);
  if (has_modifier(opcode, "WIDE")) return std::nullopt;
  if (std::ranges::none_of(modifiers_of(opcode), is_wide_type)) return each_of(1);
  if (name == "MATCH") return OperandWidths{1, 2};
  for (const char* paired : {"IADD", "UIADD3", "MOV", "UMOV", "SEL", "USEL", "ISETP", "UISETP"}) {
    if (name == paired) return each_of(2);
  }
  return std::nullopt;
}

std::optional<OperandWidths> memory_widths(const Operation& operation) {
  const std::string_view name = operation.mnemonic();
  if (name == "SYNCS") {
    if (has_modifier(operation.opcode(), "PHASECHK")) return each_of(1);
    if (has_modifier(operation.opcode(), "ARRIVE")) return OperandWidths{2, 1};
    return has_modifier(operation.opcode(), "EXCH") ? std::optional(each_of(2)) : std::nullopt;
  }
  unsigned words = 1;
  for (const std::string_view modifier : modifiers_of(operation.opcode())) {
    if (modifier == "256") return std::nullopt;
    if (is_wide_type(modifier) || modifier == "2") words = 2;
    if (modifier == "128" || modifier == "4") words = 4;
    if (modifier == "F32x2" || modifier == "F16x4" || modifier == "BF16x4") words = 2;
    if (modifier == "F32x4" || modifier == "F16x8" || modifier == "BF16x8") words = 4;
  }
  return each_of(words);
}

// A type that is left out has 32 bits. Where both are floating, the result's comes first.
OperandWidths conversion_widths(const Operation& operation) {
  const std::string_view name = operation.mnemonic();
  const auto has = [&](const char* modifier) { return has_modifier(operation.opcode(), modifier); };
  const unsigned integer = has("U64") || has("S64") ? 2 : 1;
  const unsigned floating = has("F64") ? 2 : 1;
  if (name == "F2I") return {integer, floating};
  if (name == "I2F") return {floating, integer};
  if (name == "FRND") return each_of(floating);
  const bool widens = operation.opcode().find(".F64.F") != std::string_view::npos ||
                      operation.opcode().find(".F64.BF") != std::string_view::npos;
  return {widens ? 2U : 1U, widens && !operation.opcode().ends_with(".F64.F64") ? 1 : floating};
}

struct MatrixShape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
};

// "16816", "884" or "64x128x16". Anything else has no k.
MatrixShape shape_in(std::string_view text) {
  MatrixShape shape;
  const char* const end = text.data() + text.size();
  if (text.find('x') != std::string_view::npos) {
    const char* next = text.data();
    for (unsigned* extent : {&shape.m, &shape.n, &shape.k}) {
      next = std::min(std::from_chars(next, end, *extent).ptr + 1, end);
    }
  } else if (text.starts_with("168") || text.starts_with("88")) {
    shape = {text[0] == '1' ? 16U : 8U, 8};
    std::from_chars(text.data() + (shape.m == 16 ? 3 : 2), end, shape.k);
  }
  return shape;
}

std::optional<OperandWidths> matrix_widths(const Operation& operation, unsigned threads) {
  const Modifiers modifiers = modifiers_of(operation.opcode());
  const auto has = [&](const char* modifier) { return has_modifier(operation.opcode(), modifier); };
  const MatrixShape shape = shape_in(modifiers.empty() ? "" : modifiers[0]);
  const char kind = operation.mnemonic()[0];
  if (shape.k == 0 || has("SP") || (kind == 'H' && shape.m == 8)) return std::nullopt;
  unsigned factor_bits = kind == 'D' ? 64 : kind == 'B' ? 1 : kind == 'H' ? 16 : 8;
  if (has("TF32")) factor_bits = 32;
  if (has("U4") || has("S4")) factor_bits = 4;
  const bool sums_halves = modifiers.size() > 1 && modifiers[1] == "F16";
  const unsigned sum_bits = kind == 'D' ? 64 : sums_halves ? 16 : 32;
  const auto words = [&](unsigned bits) { return std::max(1U, bits / threads / 32); };
  const unsigned sum = words(shape.m * shape.n * sum_bits);
  const unsigned left = words(shape.m * shape.k * factor_bits);
  if (threads == 32) return OperandWidths{sum, left, words(shape.k * shape.n * factor_bits), sum};
  // wgmma takes its right factor from shared memory, and may take its left from there too.
  const std::string_view operands = operation.operands();
  const bool left_in_registers = operands.substr(operands.find(',')).starts_with(", R");
  return left_in_registers ? OperandWidths{sum, left, sum, 1} : OperandWidths{sum, sum, 1, 1};
}

}  // namespace

bool has_modifier(std::string_view opcode, std::string_view modifier) {
  for (size_t at = opcode.find(modifier, 1); at != std::string_view::npos;
       at = opcode.find(modifier, at + 1)) {
    const size_t end = at + modifier.size();
    if (opcode[at - 1] == '.' && (end == opcode.size() || opcode[end] == '.')) return true;
  }
  return false;
}

std::optional<OperandWidths> operand_widths(const Operation& operation) {
  switch (facts_of(operation.mnemonic()).rule) {
    case OperandRule::kPlain:
    case OperandRule::kCompare:
      return plain_widths(operation);
    case OperandRule::kVote:
    case OperandRule::kNoResult:
      return each_of(1);
    case OperandRule::kJump:
    case OperandRule::kDouble:
      return each_of(2);
    case OperandRule::kMemory:
      return memory_widths(operation);
    case OperandRule::kConvert:
      return conversion_widths(operation);
    case OperandRule::kMatrix:
      return matrix_widths(operation, 32);
    case OperandRule::kWarpgroup:
      if (operation.operands().find(',') == std::string_view::npos) break;
      return matrix_widths(operation, 128);
    case OperandRule::kRough:
    case OperandRule::kUnknown:
      break;
  }
  return std::nullopt;
}

}  // namespace warpglass::binary
