#pragma once

#include <optional>
#include <vector>

#include "binary/sass/scheduler.h"

namespace warpglass::binary {

struct Register {
  uint8_t number;
  constexpr Register operator+(int step) const { return {static_cast<uint8_t>(number + step)}; }
};
constexpr Register kZero{255};
constexpr Register kStackPointer{1};

// One for the whole warp, whose diverged paths share it.
struct UniformRegister {
  uint8_t number;
  constexpr UniformRegister operator+(int step) const {
    return {static_cast<uint8_t>(number + step)};
  }
};

struct Predicate {
  uint8_t code;  // the number, plus 8 for its negation
  constexpr Predicate operator!() const { return {static_cast<uint8_t>(code ^ 8)}; }
  [[nodiscard]] constexpr unsigned number() const { return code & 7U; }
  bool operator==(const Predicate&) const = default;
};
constexpr Predicate kTrue{7};

// For Effects. RZ and PT give empty sets.
RegisterSet operands(Register first, unsigned words = 1);
RegisterSet operands(UniformRegister first, unsigned words = 1);
RegisterSet operands(Predicate predicate);

// A second operand: a register or a 32-bit constant.
struct Value {
  Value(Register source) : source(source) {}
  Value(UniformRegister uniform) : uniform(uniform) {}
  Value(uint32_t constant) : constant(constant) {}
  std::optional<Register> source;
  std::optional<UniformRegister> uniform;
  uint32_t constant = 0;
};

struct Address {
  Register base;  // the first of a pair, for global memory
  int32_t offset = 0;
};

enum class Special : uint8_t {
  kLane = 0x00,
  kVirtualId = 0x03,  // from bit 8 up, the place that the warp has in its SM just now
  kThreadX = 0x21,
  kThreadY = 0x22,
  kThreadZ = 0x23,
  kBlockX = 0x25,
  kBlockY = 0x26,
  kBlockZ = 0x27,
  kLanesBelow = 0x39,
  kSm = 0x43,
};
enum class Compare : uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kNotEqual = 5, kAtLeast = 6 };
enum class Scope : uint8_t { kSm, kGpu, kSystem };

// The cycles for which a detour stalls, at least.
constexpr unsigned kDetourCycles = 7;

// Writes the small set of SASS instructions that probes need, scheduled so that each sees the
// results of those before it. It uses only those forms of memory access that need no descriptor,
// which would take uniform registers of the program's. `words` is 1, 2 or 4.
class Assembler {
 public:
  struct Label {
    size_t index;
  };

  // The code will stand at `origin` in its section.
  Assembler(const Architecture& arch, uint32_t origin) : arch_(arch), origin_(origin) {}

  [[nodiscard]] const Architecture& arch() const { return arch_; }
  // The offset at which the latest instruction stands, and that of the next one.
  [[nodiscard]] uint32_t latest() const { return here() - kInstructionBytes; }
  [[nodiscard]] uint32_t here() const;

  // Guards the next instruction.
  Assembler& when(Predicate guard);

  void move(Register result, Value value);
  void add(Register result, Register a, Value b);
  void subtract(Register result, Register a, Register b);
  void multiply_add(Register result, Register a, Value b, Register c);
  // The pair `result` = a * factor + the pair `base`, unsigned.
  void index(Register result, Register a, uint32_t factor, Register base);
  void bit_and(Register result, Register a, Value b);
  // result = whether `a` has a bit that `b` lacks
  void has_bits_outside(Predicate result, Register a, Value b);
  // result = (a & mask) | (b & ~mask)
  void select_bits(Register result, uint32_t mask, Register a, Register b);
  // result = (a << bits) + b
  void shift_add(Register result, Register a, uint32_t bits, Value b);
  void shift_right(Register result, Register a, uint32_t bits);
  // result = a if the condition holds, or else b
  void select(Register result, Predicate condition, Register a, Value b);
  void count_bits(Register result, Register a);
  void rotate_right(Register result, Register a, Register bits);
  // result = (a ? b) and `also`, for unsigned or for signed numbers.
  void compare(Predicate result, Register a, Compare how, Value b, Predicate also = kTrue);
  void compare_signed(Predicate result, Register a, Compare how, Value b, Predicate also = kTrue);

  // For an Architecture that has free_uniform_registers. A Register must be the same in all lanes.
  void move_uniform(UniformRegister result, Value value);
  void add_uniform(UniformRegister result, UniformRegister a, uint32_t b);
  void load_uniform_constant(UniformRegister result, uint32_t bank, uint32_t offset);
  void store_global(UniformRegister base, int32_t offset, Register source, unsigned words);
  void ballot_uniform(UniformRegister result, Predicate condition);
  // Nothing waits for the low word to arrive, so its reader must await the scoreboard.
  void start_reading_timer(UniformRegister result, unsigned scoreboard);

  void ballot(Register result, Predicate condition);
  void any_lane(Predicate result, Predicate condition);
  void save_predicates(Register result, uint32_t mask = 0x7f);
  void restore_predicates(Register source, uint32_t mask = 0x7f);
  void read_special(Register result, Special which);
  void read_timer(Register result_pair);

  void load_constant(Register result, uint32_t bank_zero_offset);
  void load_local(Register result, Address address, unsigned words);
  void store_local(Address address, Register source, unsigned words);
  void load_global(Register result, Address address, unsigned words, Scope scope = Scope::kGpu);
  void store_global(Address address, Register source, unsigned words, Scope scope = Scope::kGpu);
  void atomic_add(Register old, Address address, Register amount, unsigned words,
                  Scope scope = Scope::kGpu);
  // Waits until all in that scope can see the earlier stores.
  void fence(Scope scope);

  Label new_label();
  void place(Label label);
  void jump(Label target);
  // A negative one is for code that will be moved further into its section.
  void jump_to_offset(int64_t target);
  void idle(unsigned cycles);
  // Leaves the other scoreboards to the program.
  void use_only_scoreboards(unsigned mask) { scheduler_.use_only(mask); }
  // Makes the next instruction wait for the program's work on these scoreboards.
  void await_scoreboards(unsigned mask) { awaited_ |= mask; }
  // A program's own instruction, which stood at `from`. It keeps its own scoreboards. The reuse
  // cache serves only the instruction that followed it there.
  void copy(Instruction original, uint32_t from, bool keeps_successor = false);
  // Gives the latest instruction another target.
  void aim_latest_at(Label target) { jumps_.emplace_back(code_.size() - 1, target); }
  // Any other instruction. Its guard is set by when(), and its control bits are filled in.
  void emit(Instruction instruction, Effects effects);
  // The branch that stands in for the program's instruction `original`, at `from`, and leads here.
  [[nodiscard]] Instruction detour(Instruction original, uint32_t from) const;

  // Changes the constant operand of the instruction at `offset`.
  void set_constant(uint32_t offset, uint32_t value);
  std::vector<Instruction> finish();

 private:
  void emit_arithmetic(unsigned operation, uint64_t modifiers, Register result, Register a, Value b,
                       Register c);
  void emit_compare(bool is_signed, Predicate result, Register a, Compare how, Value b,
                    Predicate also);
  [[nodiscard]] Effects::Timing comparing() const {
    return guard_ == kTrue ? Effects::Timing::kCompare : Effects::Timing::kFixed;
  }
  [[nodiscard]] uint64_t global_modifiers(Scope scope) const;

  const Architecture& arch_;
  uint32_t origin_;
  Predicate guard_ = kTrue;
  unsigned awaited_ = 0;
  Scheduler scheduler_;
  std::vector<Instruction> code_;
  std::vector<int64_t> label_offsets_;
  std::vector<std::pair<size_t, Label>> jumps_;
};

}  // namespace warpglass::binary
