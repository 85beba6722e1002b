#include "instrument/probe_compiler/step_encoding.h"

#include <map>

namespace warpglass::instrument {
namespace {

using binary::RegisterSet;

// Which operands of a step are conditions, and not words.
bool takes_conditions(Op op) {
  return op == Op::kBoth || op == Op::kDiffer || op == Op::kBallot || op == Op::kRepeat;
}

class StepEncoder {
 public:
  StepEncoder(const AllocatedSteps& steps, const StepLinks& links, ProbeSite& site)
      : steps_(steps), links_(links), site_(site), code_(site.code) {}

  void encode(const Step& step) {
    step_ = &step;
    effects_ = {};
    if (step.op == Op::kLoopStart) return start_loop();
    if (step.op == Op::kRepeat) return code_.when(predicate(step.a)).jump(loops_.at(step.detail));
    if (step.guard != kAlways) code_.when(predicate(step.guard));
    if (step.op <= Op::kDiffer) return arithmetic(step);
    if (step.op < Op::kLoadTable) return question(step);
    effects_.timing = binary::Effects::Timing::kVariable;
    access(step);
  }

 private:
  static constexpr uint64_t kNoPredicate = 0x7 << 17;

  [[nodiscard]] binary::Register word(Term term) const {
    if (term.is_constant()) return binary::kZero;
    if (term.kind == Term::Kind::kPrograms) return {static_cast<uint8_t>(term.number)};
    const auto home = steps_.homes[term.number];
    return site_.groups[home.group] + (home.word + term.word);
  }

  [[nodiscard]] binary::Predicate predicate(Term term) const {
    if (term.is_constant()) return term == kNever ? !binary::kTrue : binary::kTrue;
    const binary::Predicate plain = term.kind == Term::Kind::kPrograms
                                        ? binary::Predicate{static_cast<uint8_t>(term.number)}
                                        : site_.predicates[steps_.homes[term.number].group];
    return term.negated ? !plain : plain;
  }

  // These give an operand's bits, and note its use.
  uint64_t use(Term term, unsigned words, RegisterSet& set) const {
    if (!term.is_constant()) set |= RegisterSet::range(word(term).number, words);
    return word(term).number;
  }
  uint64_t use_condition(Term term, RegisterSet& set) const {
    if (!term.is_constant()) set.add(RegisterSet::kPredicate + predicate(term).number());
    return predicate(term).code;
  }
  uint64_t result() { return use(step_->result, step_->words()[3], effects_.writes) << 16; }
  uint64_t a() { return use(step_->a, step_->words()[0], effects_.reads) << 24; }
  uint64_t b() { return use(step_->b, step_->words()[1], effects_.reads) << 32; }
  uint64_t c() { return use(step_->c, step_->words()[2], effects_.reads); }
  // With the bits of the opcode that say whether it is a register or a constant.
  uint64_t any_b() {
    return step_->b.is_constant() ? 0x800 | uint64_t{step_->b.number} << 32 : 0x200 | b();
  }
  uint64_t condition(Term term) { return use_condition(term, effects_.reads); }
  uint64_t condition_result() { return use_condition(step_->result, effects_.writes) << 17; }

  void put(uint64_t low, uint64_t high) {
    code_.emit(binary::Instruction{low, high}.set(binary::field::kGuard, binary::kTrue.code),
               effects_);
  }
  void put_late(uint64_t low, uint64_t high) {
    effects_.timing = binary::Effects::Timing::kVariable;
    put(low, high);
  }
  void put_arithmetic(unsigned operation, uint64_t modifiers) {
    put(operation | result() | a() | any_b(), modifiers | c());
  }

  // Labels need all earlier work to be finished, which a jump sees to.
  void start_loop() {
    const auto label = loops_[step_->detail] = code_.new_label();
    code_.jump(label);
    code_.place(label);
  }

  void arithmetic(const Step& step) {
    switch (step.op) {
      case Op::kMove:  // MOV
        return put(0x002 | result() | any_b(), 0xf00);
      case Op::kAdd:  // IADD3
        return put_arithmetic(0x010, 0x07ffe000);
      case Op::kSubtract:
        return put_arithmetic(0x010, 0x07ffe100);
      case Op::kMultiplyAdd:  // IMAD
        return put_arithmetic(0x024, 0x078e0200);
      case Op::kWide:
        return put_arithmetic(0x025, 0x078e0000);
      case Op::kAnd:  // LOP3
        return put_arithmetic(0x012, 0x078ec000);
      case Op::kOr:
        return put_arithmetic(0x012, 0x078efc00);
      case Op::kXor:
        return put_arithmetic(0x012, 0x078e3c00);
      case Op::kShiftLeft:  // SHF.L.U64.HI
        return put_arithmetic(0x019, 0x10200);
      case Op::kShiftRight:  // SHF.R.U64
        return put_arithmetic(0x019, 0x1200);
      case Op::kPermute:  // PRMT
        return put_arithmetic(0x016, 0);
      case Op::kSelect:  // SEL
        return put(0x007 | result() | a() | any_b(), condition(step.c) << 23);
      case Op::kCountBits:  // POPC
        return put_late(0x309 | result() | b(), 0);
      case Op::kHighestBit:  // FLO
        return put_late(0x300 | result() | b(), kNoPredicate);
      case Op::kReverseBits:  // BREV
        return put_late(0x301 | result() | b(), 0);
      case Op::kCompare:  // ISETP
        return put(0x00c | a() | any_b(), 0x03f00070 | condition_result() |
                                              (step.detail & 7) << 12 |
                                              ((step.detail & relation::kSigned) != 0 ? 0x200 : 0));
      default:  // PLOP3
        return put(0x81c, 0x700070 | condition_result() | condition(step.a) << 23 |
                              condition(step.b) << 13 | (step.op == Op::kBoth ? 0x1000 : 0x500));
    }
  }

  void question(const Step& step) {
    const uint64_t detail = step.detail;
    switch (step.op) {
      case Op::kBallot:
        return code_.ballot(word(step.result), predicate(step.a));
      case Op::kMatch:  // MATCH.ANY
        return put_late(0x3a1 | result() | a(), kNoPredicate | (detail == 2 ? 0x8200 : 0x8000));
      case Op::kShuffle:  // SHFL.IDX
        return put_late(0x589 | result() | a() | b() | uint64_t{0x1f} << 40, kNoPredicate);
      case Op::kSpecial:
        return code_.read_special(word(step.result), static_cast<binary::Special>(detail));
      case Op::kClock:  // CS2R
        effects_.timing = binary::Effects::Timing::kSlow;
        return put(0x805 | result(), 0x10000 | detail << 8);
      case Op::kLaunchConstant: {
        const binary::LaunchConstants& bank = code_.arch().constants;
        const bool of_grid = step.detail >= static_cast<uint32_t>(LaunchFact::kGridDim);
        return code_.load_constant(
            word(step.result), (of_grid ? bank.grid_dim : bank.block_dim) + step.detail % 3 * 4);
      }
      case Op::kUniform:  // MOV
        return put(0xc02 | result() | detail << 32, 0x08000f00);
      case Op::kUniformCondition:  // PLOP3
        return put(0x81c, 0x03f0f008 | condition_result() | detail << 4);
      case Op::kInSpace:  // QSPC
        return put_late(0xff03aa | a(), 0x100 | detail << 9 | condition_result());
      case Op::kSiteNumber:
        return code_.move(word(step.result), links_.site_number);
      default:
        code_.move(word(step.result), 0U);
        site_.relocate_latest(step.op == Op::kTablesLow ? binary::kAddressLowRelocation
                                                        : binary::kAddressHighRelocation,
                              links_.tables_symbol, 0);
    }
  }

  void access(const Step& step) {
    const binary::Address address{word(step.a)};
    switch (step.op) {
      case Op::kLoadTable:
        return load_cached_pair(
            code_, word(step.result),
            {address.base, static_cast<int32_t>(links_.tables_offset + step.detail)});
      case Op::kLoad:
        return code_.load_global(word(step.result), address, step.detail);
      case Op::kStore:
        return code_.store_global(address, word(step.b), step.detail);
      case Op::kAtomicAdd:
        return code_.atomic_add(word(step.result), address, word(step.b), 2);
      default:  // RED.64
        return put(0x98e | a() | b(), 0x100500 | uint64_t{code_.arch().strong_gpu} << 13 |
                                          uint64_t{step.detail} << 23);
    }
  }

  const AllocatedSteps& steps_;
  const StepLinks& links_;
  ProbeSite& site_;
  binary::Assembler& code_;
  const Step* step_ = nullptr;
  binary::Effects effects_;
  std::map<uint32_t, binary::Assembler::Label> loops_;
};

}  // namespace

void load_cached_pair(binary::Assembler& code, binary::Register result, binary::Address address) {
  const uint64_t low = 0x7381 | uint64_t{result.number} << 16 |
                       uint64_t{address.base.number} << 24 |
                       static_cast<uint64_t>(address.offset) << 40;
  code.emit({low, 0x1e8b00},
            {RegisterSet::range(address.base.number, 2), RegisterSet::range(result.number, 2),
             binary::Effects::Timing::kVariable});
}

ProbeNeeds needs_of(const AllocatedSteps& steps) {
  ProbeNeeds needs{.groups = steps.groups, .predicates = steps.predicates};
  const auto note = [&](Term term, bool is_condition, unsigned words) {
    if (term.kind != Term::Kind::kPrograms) return;
    needs.reads |= is_condition ? RegisterSet::range(RegisterSet::kPredicate + term.number, 1)
                                : RegisterSet::range(term.number, words);
  };
  for (const Step& step : steps.code.steps) {
    const auto words = step.words();
    note(step.a, takes_conditions(step.op), words[0]);
    note(step.b, takes_conditions(step.op), words[1]);
    note(step.c, step.op == Op::kSelect, words[2]);
    note(step.guard, true, 1);
    if (step.op == Op::kUniform) needs.reads.add(RegisterSet::kUniform + step.detail);
    if (step.op == Op::kUniformCondition)
      needs.reads.add(RegisterSet::kUniformPredicate + step.detail);
  }
  return needs;
}

void encode_steps(const AllocatedSteps& steps, const StepLinks& links, ProbeSite& site) {
  StepEncoder encoder(steps, links, site);
  for (const Step& step : steps.code.steps) encoder.encode(step);
}

}  // namespace warpglass::instrument
