#include "binary/sass/assembler.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace warpglass::binary {
namespace {

using Timing = Effects::Timing;

constexpr unsigned kRegisterForm = 0x200;
constexpr unsigned kConstantForm = 0x800;
constexpr unsigned kUniformForm = 0xc00;
constexpr unsigned kOnUniformPath = 0x080;
constexpr uint64_t kNoPredicateResult = 0x7 << 17;
constexpr uint64_t kLocalAccess = 0x100000;
constexpr Field kMemoryOffset{40, 24};

RegisterSet source_of(Value value) {
  if (value.uniform) return operands(*value.uniform);
  return value.source ? operands(*value.source) : RegisterSet();
}

Instruction make(unsigned opcode, uint64_t high, Register result = {0}, Register a = {0},
                 uint32_t b = 0) {
  return Instruction{opcode, high}
      .set(field::kGuard, kTrue.code)
      .set(field::kDestination, result.number)
      .set(field::kSourceA, a.number)
      .set(field::kImmediate, b);
}

Instruction make(unsigned operation, uint64_t high, Register result, Register a, Value b) {
  if (b.uniform) {
    return make(operation | kUniformForm, high, result, a, uint32_t{b.uniform->number})
        .set(field::kUniformOperand, 1);
  }
  return b.source ? make(operation | kRegisterForm, high, result, a, uint32_t{b.source->number})
                  : make(operation | kConstantForm, high, result, a, b.constant);
}

Instruction make_access(unsigned opcode, uint64_t high, Register result, Address address,
                        Register data = {0}) {
  return make(opcode, high, result, address.base, uint32_t{data.number})
      .set(kMemoryOffset, static_cast<uint64_t>(address.offset));
}

Instruction make_jump(const Architecture& arch, uint32_t from, uint32_t to) {
  Instruction jump = make(operation::kBranch | kConstantForm, 0x03800000);
  set_relative_target(arch, jump, int64_t{to} - from - kInstructionBytes);
  return jump;
}

uint64_t access_size(unsigned words) { return (4ULL + std::countr_zero(words)) << 9; }

}  // namespace

RegisterSet operands(Register first, unsigned words) {
  return RegisterSet::range(first.number, first.number == kZero.number ? 0 : words);
}

RegisterSet operands(UniformRegister first, unsigned words) {
  return RegisterSet::range(RegisterSet::kUniform + first.number, words);
}

RegisterSet operands(Predicate predicate) {
  return RegisterSet::range(RegisterSet::kPredicate + predicate.number(), 1) & kPredicates;
}

uint32_t Assembler::here() const {
  return origin_ + static_cast<uint32_t>(code_.size()) * kInstructionBytes;
}

Assembler& Assembler::when(Predicate guard) {
  guard_ = guard;
  return *this;
}

void Assembler::emit(Instruction instruction, Effects effects) {
  const Predicate guard = std::exchange(guard_, kTrue);
  if (guard != kTrue) instruction.set(field::kGuard, guard.code);
  effects.reads |= operands(guard);
  while (!code_.empty() && scheduler_.stall_before(code_.back(), effects) > 0) {
    code_.push_back(make(0x918, 0));
    scheduler_.issue(code_.back(), {});
  }
  scheduler_.issue(instruction, effects);
  instruction.set(field::kWaitMask, instruction.get(field::kWaitMask) | std::exchange(awaited_, 0));
  code_.push_back(instruction);
}

void Assembler::emit_arithmetic(unsigned operation, uint64_t modifiers, Register result, Register a,
                                Value b, Register c) {
  emit(make(operation, modifiers | c.number, result, a, b),
       {operands(a) | source_of(b) | operands(c), operands(result)});
}

void Assembler::move(Register result, Value value) {
  emit(make(operation::kMove, 0xf00, result, {0}, value), {source_of(value), operands(result)});
}

void Assembler::add(Register result, Register a, Value b) {
  emit_arithmetic(0x010, 0x07ffe000, result, a, b, kZero);
}

void Assembler::subtract(Register result, Register a, Register b) {
  emit_arithmetic(0x010, 0x07ffe100, result, b, a, kZero);
}

void Assembler::multiply_add(Register result, Register a, Value b, Register c) {
  emit_arithmetic(operation::kMultiplyAdd, 0x078e0200, result, a, b, c);
}

void Assembler::index(Register result, Register a, uint32_t factor, Register base) {
  emit(make(0x825, 0x078e0000U | base.number, result, a, factor),
       {operands(a) | operands(base, 2), operands(result, 2)});
}

void Assembler::bit_and(Register result, Register a, Value b) {
  emit_arithmetic(0x012, 0x078ec000, result, a, b, kZero);
}

void Assembler::has_bits_outside(Predicate result, Register a, Value b) {
  emit(make(0x012, 0x07803000 | result.number() << 17 | kZero.number, kZero, a, b),
       {operands(a) | source_of(b), operands(result)});
}

void Assembler::select_bits(Register result, uint32_t mask, Register a, Register b) {
  emit_arithmetic(0x012, 0x078ee200, result, a, mask, b);
}

void Assembler::shift_add(Register result, Register a, uint32_t bits, Value b) {
  emit_arithmetic(0x011, 0x078e0000 | bits << 11, result, a, b, kZero);
}

void Assembler::shift_right(Register result, Register a, uint32_t bits) {
  emit_arithmetic(0x019, 0x11600, result, kZero, bits, a);
}

void Assembler::select(Register result, Predicate condition, Register a, Value b) {
  emit(make(0x007, condition.code << 23, result, a, b),
       {operands(condition) | operands(a) | source_of(b), operands(result), comparing()});
}

void Assembler::count_bits(Register result, Register a) {
  emit(make(0x109, 0, result, {0}, Value(a)), {operands(a), operands(result), Timing::kVariable});
}

void Assembler::rotate_right(Register result, Register a, Register bits) {
  emit_arithmetic(0x019, 0x1e00, result, a, bits, a);
}

void Assembler::emit_compare(bool is_signed, Predicate result, Register a, Compare how, Value b,
                             Predicate also) {
  const uint64_t high = 0x700070 | (is_signed ? 0x200 : 0) | static_cast<unsigned>(how) << 12 |
                        result.number() << 17 | also.code << 23;
  emit(make(0x00c, high, {0}, a, b),
       {operands(a) | source_of(b) | operands(also), operands(result), comparing()});
}

void Assembler::compare(Predicate result, Register a, Compare how, Value b, Predicate also) {
  emit_compare(false, result, a, how, b, also);
}

void Assembler::compare_signed(Predicate result, Register a, Compare how, Value b, Predicate also) {
  emit_compare(true, result, a, how, b, also);
}

void Assembler::move_uniform(UniformRegister result, Value value) {
  emit(value.source ? make(0x2ca, kNoPredicateResult, {result.number}, *value.source)
                    : make(operation::kMove | kOnUniformPath, 0, {result.number}, {0}, value),
       {source_of(value), operands(result), Timing::kUniform});
}

void Assembler::add_uniform(UniformRegister result, UniformRegister a, uint32_t b) {
  emit(make(0x890, 0x0fffe03f, {result.number}, {a.number}, b),
       {operands(a), operands(result), Timing::kUniform});
}

void Assembler::load_uniform_constant(UniformRegister result, uint32_t bank, uint32_t offset) {
  emit(make(0xab9, access_size(1), {result.number})
           .set(field::kConstantOffset, offset)
           .set(field::kConstantBank, bank),
       {{}, operands(result), Timing::kUniform});
}

void Assembler::ballot_uniform(UniformRegister result, Predicate condition) {
  emit(make(0x886, 0x100 | kNoPredicateResult | condition.code << 23, {result.number}),
       {operands(condition), operands(result), Timing::kUniform});
}

void Assembler::start_reading_timer(UniformRegister result, unsigned scoreboard) {
  emit(make(0x9c3, 0x5200, {result.number}), {.timing = Timing::kUniform});
  code_.back().set(field::kWriteScoreboard, scoreboard);
}

void Assembler::ballot(Register result, Predicate condition) {
  emit(make(0x806, 0x100 | kNoPredicateResult | condition.code << 23, result),
       {operands(condition), operands(result)});
}

void Assembler::any_lane(Predicate result, Predicate condition) {
  emit(make(0x806, 0x100 | result.number() << 17 | condition.code << 23, kZero),
       {operands(condition), operands(result)});
}

void Assembler::save_predicates(Register result, uint32_t mask) {
  emit(make(0x803, 0, result, kZero, mask), {kPredicates, operands(result)});
}

void Assembler::restore_predicates(Register source, uint32_t mask) {
  emit(make(0x804, 0, {0}, source, mask), {operands(source), kPredicates});
}

void Assembler::read_special(Register result, Special which) {
  emit(make(0x919, static_cast<uint64_t>(which) << 8, result),
       {{}, operands(result), Timing::kVariable});
}

void Assembler::read_timer(Register result_pair) {
  emit(make(0x805, 0x15200, result_pair), {{}, operands(result_pair, 2), Timing::kSlow});
}

void Assembler::load_constant(Register result, uint32_t bank_zero_offset) {
  emit(make(0xb82, access_size(1), result, kZero).set(field::kConstantOffset, bank_zero_offset),
       {{}, operands(result), Timing::kVariable});
}

void Assembler::load_local(Register result, Address address, unsigned words) {
  emit(make_access(0x983, kLocalAccess | access_size(words), result, address),
       {operands(address.base), operands(result, words), Timing::kVariable});
}

void Assembler::store_local(Address address, Register source, unsigned words) {
  emit(make_access(0x387, kLocalAccess | access_size(words), {0}, address, source),
       {operands(address.base) | operands(source, words), {}, Timing::kVariable});
}

uint64_t Assembler::global_modifiers(Scope scope) const {
  const uint64_t order = scope == Scope::kSm    ? arch_.strong_sm
                         : scope == Scope::kGpu ? arch_.strong_gpu
                                                : arch_.strong_system;
  return 0x100100 | order << 13;
}

void Assembler::load_global(Register result, Address address, unsigned words, Scope scope) {
  const uint64_t high = global_modifiers(scope) | access_size(words) | kNoPredicateResult;
  emit(make_access(0x381, high, result, address),
       {operands(address.base, 2), operands(result, words), Timing::kVariable});
}

void Assembler::store_global(Address address, Register source, unsigned words, Scope scope) {
  emit(make_access(0x386, global_modifiers(scope) | access_size(words), {0}, address, source),
       {operands(address.base, 2) | operands(source, words), {}, Timing::kVariable});
}

void Assembler::store_global(UniformRegister base, int32_t offset, Register source,
                             unsigned words) {
  const uint64_t high = global_modifiers(Scope::kGpu) | access_size(words) | base.number;
  emit(make_access(0x986, high, {0}, {kZero, offset}, source).set(field::kUniformOperand, 1),
       {operands(base, 2) | operands(source, words), {}, Timing::kVariable});
}

void Assembler::atomic_add(Register old, Address address, Register amount, unsigned words,
                           Scope scope) {
  const uint64_t high = global_modifiers(scope) | kNoPredicateResult | (words == 2 ? 0x400 : 0);
  emit(make_access(0x3a8, high, old, address, amount),
       {operands(address.base, 2) | operands(amount, words), operands(old, words),
        Timing::kVariable});
}

// MEMBAR and ERRBAR, with the stalls that the compiler gives them.
void Assembler::fence(Scope scope) {
  emit(make(0x992, scope == Scope::kSystem ? 0xb000 : 0xa000), {.timing = Timing::kBarrier});
  set_stall(code_.back(), 6);
  emit(make(0x9ab, 0), {.timing = Timing::kBarrier});
  code_.back().set(field::kStall, 0).set(field::kKeepWarp, 0);
  idle(kDetourCycles);
}

Assembler::Label Assembler::new_label() {
  label_offsets_.push_back(0);
  return {label_offsets_.size() - 1};
}

void Assembler::place(Label label) { label_offsets_[label.index] = here(); }

void Assembler::jump(Label target) {
  emit(make_jump(arch_, 0, 0), {.timing = Timing::kBarrier});
  aim_latest_at(target);
}

void Assembler::jump_to_offset(int64_t target) {
  const Label label = new_label();
  label_offsets_[label.index] = target;
  jump(label);
}

void Assembler::idle(unsigned cycles) {
  for (unsigned waited = 0; waited < cycles; waited += 15) {
    emit(make(0x918, 0), {});
    set_stall(code_.back(), std::clamp(cycles - waited, 2U, 15U));
  }
}

void Assembler::set_constant(uint32_t offset, uint32_t value) {
  code_.at((offset - origin_) / kInstructionBytes).set(field::kImmediate, value);
}

void Assembler::copy(Instruction original, uint32_t from, bool keeps_successor) {
  // These have no form that awaits a scoreboard.
  if (original.is(operation::kWarpgroup) && (awaited_ != 0 || scheduler_.has_pending_work())) {
    emit(make(0x918, 0), {.timing = Timing::kBarrier});
  }
  emit(original, {.timing = Timing::kBarrier});
  const uint64_t awaited = original.get(field::kWaitMask) | code_.back().get(field::kWaitMask);
  code_.back() = moved(arch_, original, from, latest()).set(field::kWaitMask, awaited);
  if (keeps_successor) code_.back().set(field::kReuse, original.get(field::kReuse));
}

std::vector<Instruction> Assembler::finish() {
  for (const auto& [position, label] : jumps_) {
    const auto next = origin_ + static_cast<int64_t>(position + 1) * kInstructionBytes;
    set_relative_target(arch_, code_[position], label_offsets_[label.index] - next);
  }
  return std::move(code_);
}

Instruction Assembler::detour(Instruction original, uint32_t from) const {
  // Never guarded: a guard would split the warp, which code that counts on convergence cannot bear.
  Instruction jump = make_jump(arch_, from, here());
  set_stall(jump, std::max(kDetourCycles, static_cast<unsigned>(original.get(field::kStall))));
  return jump.set(field::kWriteScoreboard, kNoScoreboard)
      .set(field::kReadScoreboard, kNoScoreboard);
}

}  // namespace warpglass::binary
