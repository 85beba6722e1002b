#include "instrument/probe_compiler/ptx_instructions.h"

#include <fmt/ranges.h>

#include "base/error.h"

namespace warpglass::instrument {
namespace {

struct PtxType {
  unsigned bits = 0;  // 0 for a condition
  bool is_signed = false;
};

std::optional<PtxType> ptx_type(const std::string& word) {
  if (word == "pred") return PtxType{};
  for (const unsigned bits : {8, 16, 32, 64}) {
    const bool is_integer = word[0] == 'b' || word[0] == 'u' || word[0] == 's';
    if (is_integer && word.substr(1) == std::to_string(bits)) return PtxType{bits, word[0] == 's'};
  }
  return std::nullopt;
}

class InstructionTranslator {
 public:
  InstructionTranslator(const PtxInstruction& instruction, Term active, StepBuilder& steps,
                        PtxRegisters& registers)
      : ptx_(instruction),
        name_(instruction.opcode[0]),
        steps_(steps),
        math_(steps),
        registers_(registers),
        active_(steps.both(active, registers.condition(instruction.guard))) {}

  void translate() {
    if (ptx_.has("f16") || ptx_.has("f32") || ptx_.has("f64")) {
      fail("a probe cannot compute with floating point");
    }
    if (name_ == "call" || (name_ == "st" && ptx_.has("param"))) {
      fail("a probe cannot call a function that is not inlined, such as printf or a recursive one");
    }
    if (name_ == "bar" && ptx_.has("warp")) return;  // its lanes are always together
    const auto type = ptx_type(ptx_.opcode.back());
    if (!type) refuse();
    type_ = *type;
    if (name_ == "ld" || name_ == "ldu") return load();
    if (name_ == "st" || name_ == "red" || name_ == "atom") return write_memory();
    if (name_ == "mov" && type_.bits > 0) return move();
    if (name_ == "shfl") return shuffle();
    std::optional<Wide> result = across_lanes();
    if (!result) result = type_.bits == 0 ? logic() : arithmetic();
    if (!result) result = on_bits();
    if (!result) refuse();
    set(0, *result);
  }

 private:
  [[noreturn]] void refuse() const {
    fail("a probe cannot use the instruction {}", fmt::join(ptx_.opcode, "."));
  }

  [[nodiscard]] const std::vector<std::string>& parts(size_t operand) const {
    if (operand >= ptx_.operands.size()) refuse();
    return ptx_.operands[operand];
  }
  Wide raw(size_t operand) { return registers_.get(parts(operand)[0]); }
  Term word(size_t operand) { return raw(operand).low; }
  Wide number(size_t operand) { return math_.extend(raw(operand), type_.bits, type_.is_signed); }
  Term condition(size_t operand) { return registers_.condition(parts(operand)[0]); }
  void set(size_t part, Wide value) {
    if (part < parts(0).size()) registers_.set(parts(0)[part], value, active_);
  }
  Term lanes_where(Term holds) { return steps_.ask({Op::kBallot, steps_.both(active_, holds)}); }

  Term compare(Wide a, uint32_t relations, Wide b) {
    if (type_.is_signed) relations |= relation::kSigned;
    return type_.bits == 64 ? math_.compare(a, relations, b)
                            : steps_.compare(a.low, relations, b.low);
  }
  Wide add(Wide a, Wide b, unsigned bits) {
    return bits == 64 ? math_.add(a, b) : Wide{steps_.compute(Op::kAdd, a.low, b.low), 0};
  }

  // A vector joins or splits a number.
  void move() {
    const auto pieces = static_cast<unsigned>(parts(1).size());
    Wide whole = raw(1);
    if (pieces > 1) whole = {};
    for (unsigned i = 0; pieces > 1 && i < pieces; ++i) {
      const Wide piece = math_.extend(registers_.get(parts(1)[i]), type_.bits / pieces, false);
      whole = math_.bitwise(Op::kOr, whole, math_.shift_left(piece, i * type_.bits / pieces));
    }
    const auto results = static_cast<unsigned>(parts(0).size());
    for (unsigned i = 0; i < results; ++i) {
      set(i, math_.shift_right(whole, i * type_.bits / results, false));
    }
  }

  Term address(size_t operand) {
    if (!ptx_.has("global") || type_.bits < 32) {
      fail("a probe cannot read or write through a pointer");
    }
    const auto& place = parts(operand);
    return steps_.in_pair(
        math_.add(raw(operand), Wide::of(place.size() > 1 ? ptx_number(place[1]) : 0)));
  }

  // The address of a figure is the offset of its table.
  void load_table() {
    const Term offset = word(1);
    Step step{.op = Op::kLoadTable, .a = steps_.tables()};
    if (offset.is_constant()) {
      step.detail = offset.number;
    } else {
      step.a = steps_.in_pair(math_.add({step.a, step.a.next()}, {offset, 0}));
      step.guard = active_;
    }
    for (unsigned part = 0; part < 4; part += 2, step.detail += 8) {
      const Term pair = steps_.ask(step);
      set(part, {pair, 0});
      set(part + 1, {pair.next(), 0});
    }
  }

  void load() {
    if (ptx_.has("param")) return set(0, number(1));
    if (name_ == "ldu") return load_table();
    if (parts(0).size() > 1) refuse();
    const Term loaded = steps_.perform(
        {.op = Op::kLoad, .a = address(1), .detail = type_.bits / 32, .guard = active_});
    set(0, type_.bits == 64 ? Wide{loaded, loaded.next()}
                            : math_.extend({loaded, 0}, 32, type_.is_signed));
  }

  void write_memory() {
    const size_t place = name_ == "atom" ? 1 : 0;
    Step step{.op = Op::kStore, .a = address(place), .detail = type_.bits / 32, .guard = active_};
    if (name_ != "st") {
      const bool raises = name_ == "red" && ptx_.has("max") && !type_.is_signed;
      if (type_.bits != 64 || !(raises || ptx_.has("add"))) refuse();
      step.op = name_ == "atom" ? Op::kAtomicAdd : Op::kReduce;
      step.detail = static_cast<uint32_t>(raises ? Reduction::kMaximum : Reduction::kAdd);
    }
    if (parts(place + 1).size() > 1) refuse();
    step.b =
        type_.bits == 64 ? steps_.in_pair(raw(place + 1)) : steps_.in_register(word(place + 1));
    const Term old = steps_.perform(step);
    if (name_ == "atom") set(0, {old, old.next()});
  }

  void shuffle() {
    if (word(3) != Term(ptx_.has("up") ? 0 : 31))
      fail("a probe's shuffles must span the whole warp");
    const Term own = registers_.get("%laneid").low;
    Term lane = steps_.compute(Op::kAnd, word(2), 31);
    if (ptx_.has("up")) lane = steps_.compute(Op::kSubtract, lane, own);
    if (ptx_.has("down")) lane = steps_.compute(Op::kAdd, lane, own);
    if (ptx_.has("bfly")) lane = steps_.compute(Op::kXor, lane, own);
    const Term exists = ptx_.has("idx") ? kAlways : steps_.compare(lane, relation::kLess, 32);
    const Term from = steps_.in_register(steps_.select(exists, lane, own));
    set(0, {steps_.ask({Op::kShuffle, steps_.in_register(word(1)), from}), 0});
    set(1, {exists, 0});
  }

  std::optional<Wide> across_lanes() {
    if (name_ == "activemask") return Wide{lanes_where(kAlways), 0};
    if (name_ == "match" && ptx_.has("any")) {
      const Wide value = number(1);
      const Term alike =
          value.high.is_constant()
              ? steps_.ask({.op = Op::kMatch, .a = steps_.in_register(value.low), .detail = 1})
              : steps_.ask({.op = Op::kMatch, .a = steps_.in_pair(value), .detail = 2});
      return Wide{steps_.compute(Op::kAnd, alike, lanes_where(kAlways)), 0};
    }
    if (name_ != "vote") return std::nullopt;
    if (ptx_.has("ballot")) return Wide{lanes_where(condition(1)), 0};
    const Term none = steps_.compare(lanes_where(condition(1)), relation::kEqual, 0);
    const Term all = steps_.compare(lanes_where(!condition(1)), relation::kEqual, 0);
    if (ptx_.has("any")) return Wide{!none, 0};
    return Wide{ptx_.has("all") ? all : steps_.either(all, none), 0};
  }

  std::optional<Wide> logic() {
    if (name_ == "mov") return Wide{condition(1), 0};
    if (name_ == "not") return Wide{!condition(1), 0};
    if (name_ == "and") return Wide{steps_.both(condition(1), condition(2)), 0};
    if (name_ == "or") return Wide{steps_.either(condition(1), condition(2)), 0};
    if (name_ == "xor") return Wide{steps_.compute(Op::kDiffer, condition(1), condition(2)), 0};
    refuse();
  }

  Wide product() {
    const Wide a = number(1);
    const Wide b = number(2);
    if (ptx_.has("lo") && type_.bits < 64) {
      return {steps_.compute(Op::kMultiplyAdd, a.low, b.low, name_ == "mad" ? word(3) : 0), 0};
    }
    if (name_ == "mad" && ptx_.has("wide") && !type_.is_signed)
      return steps_.wide(a.low, b.low, raw(3));
    Wide result = math_.multiply(a, b);
    if (ptx_.has("hi")) {
      result = type_.bits == 64 ? math_.multiply_high(a, b, type_.is_signed)
                                : math_.shift_right(result, type_.bits, false);
    }
    return name_ == "mad" ? math_.add(result, raw(3)) : result;
  }

  std::optional<Wide> arithmetic() {
    using namespace relation;
    if (ptx_.has("sat") || ptx_.has("cc")) refuse();
    if (name_ == "cvta" && ptx_.has("global")) return raw(1);
    if (name_ == "cvt") {
      const auto to = ptx_type(ptx_.opcode[ptx_.opcode.size() - 2]);
      if (!to) refuse();
      return to->bits < type_.bits ? math_.extend(raw(1), to->bits, to->is_signed) : number(1);
    }
    if (name_ == "add") return add(raw(1), raw(2), type_.bits);
    if (name_ == "sub") return math_.subtract(raw(1), raw(2));
    if (name_ == "neg") return math_.subtract({}, raw(1));
    if (name_ == "abs") return math_.negate_if(math_.sign_of(number(1)), number(1));
    if (name_ == "mul" || name_ == "mad") return product();
    if (name_ == "div" || name_ == "rem") {
      const auto division = math_.divide(number(1), number(2), type_.bits, type_.is_signed);
      return name_ == "div" ? division.quotient : division.remainder;
    }
    if (name_ == "min" || name_ == "max") {
      return math_.select(compare(number(1), name_ == "min" ? kLess : kGreater, number(2)), raw(1),
                          raw(2));
    }
    if (name_ == "selp") return math_.select(condition(3), raw(1), raw(2));
    if (name_ != "setp" || ptx_.operands.size() != 3 || parts(0).size() > 1) return std::nullopt;
    for (const auto& [name, relations] :
         {std::pair{"eq", kEqual}, {"lt", kLess}, {"gt", kGreater}}) {
      if (ptx_.has(name)) return Wide{compare(number(1), relations, number(2)), 0};
    }
    for (const auto& [name, opposite] :
         {std::pair{"ne", kEqual}, {"ge", kLess}, {"le", kGreater}}) {
      if (ptx_.has(name)) return Wide{!compare(number(1), opposite, number(2)), 0};
    }
    return std::nullopt;
  }

  Wide ones(Term count) {
    const Wide all = Wide::of(UINT64_MAX);
    return math_.bitwise(Op::kXor, math_.shift_left(all, count), all);
  }

  std::optional<Wide> on_bits() {
    const auto each_word = [&](Op op) {
      return Wide{steps_.compute(op, 0, number(1).low), steps_.compute(op, 0, number(1).high)};
    };
    if (name_ == "and") return math_.bitwise(Op::kAnd, raw(1), raw(2));
    if (name_ == "or") return math_.bitwise(Op::kOr, raw(1), raw(2));
    if (name_ == "xor") return math_.bitwise(Op::kXor, raw(1), raw(2));
    if (name_ == "not") return math_.bitwise(Op::kXor, raw(1), Wide::of(UINT64_MAX));
    if (name_ == "shl") return math_.shift_left(raw(1), word(2));
    if (name_ == "shr") return math_.shift_right(number(1), word(2), type_.is_signed);
    if (name_ == "shf" && ptx_.has("wrap")) {
      return Wide{steps_.compute(ptx_.has("l") ? Op::kShiftLeft : Op::kShiftRight, word(1),
                                 steps_.compute(Op::kAnd, word(3), 31), word(2)),
                  0};
    }
    if (name_ == "prmt") return Wide{steps_.compute(Op::kPermute, word(1), word(3), word(2)), 0};
    if (name_ == "popc") {
      const Wide counts = each_word(Op::kCountBits);
      return Wide{steps_.compute(Op::kAdd, counts.low, counts.high), 0};
    }
    if (name_ == "brev") {
      const Wide words = each_word(Op::kReverseBits);
      return type_.bits == 64 ? Wide{words.high, words.low} : words;
    }
    if (name_ == "clz" || (name_ == "bfind" && !type_.is_signed)) {
      const Term highest = math_.highest_bit(number(1));
      const Term above = steps_.compute(Op::kSubtract, highest, type_.bits - 1);
      if (name_ == "clz") return Wide{above, 0};
      if (!ptx_.has("shiftamt")) return Wide{highest, 0};
      return Wide{
          steps_.select(steps_.compare(above, relation::kEqual, type_.bits), UINT32_MAX, above), 0};
    }
    if (name_ == "bfe") {
      const Term beyond = steps_.compute(Op::kSubtract, word(3), 64);
      const Wide field = math_.shift_right(number(1), word(2), type_.is_signed);
      if (!type_.is_signed) return math_.bitwise(Op::kAnd, field, ones(word(3)));
      return math_.shift_right(math_.shift_left(field, beyond), beyond, true);
    }
    if (name_ != "bfi") return std::nullopt;
    const Wide changed = math_.bitwise(Op::kXor, math_.shift_left(raw(1), word(3)), raw(2));
    const Wide mask = math_.shift_left(ones(word(4)), word(3));
    return math_.bitwise(Op::kXor, raw(2), math_.bitwise(Op::kAnd, changed, mask));
  }

  const PtxInstruction& ptx_;
  const std::string& name_;
  StepBuilder& steps_;
  WideArithmetic math_;
  PtxRegisters& registers_;
  Term active_;
  PtxType type_;
};

}  // namespace

void translate_instruction(const PtxInstruction& instruction, Term active, StepBuilder& steps,
                           PtxRegisters& registers) {
  InstructionTranslator(instruction, active, steps, registers).translate();
}

}  // namespace warpglass::instrument
