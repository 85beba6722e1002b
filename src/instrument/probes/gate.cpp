#include "instrument/probes/gate.h"

#include "instrument/probe_compiler/step_encoding.h"

namespace warpglass::instrument {
namespace {

constexpr binary::Register kFlagPair{2};
constexpr binary::Register kSavedPredicates{0};
constexpr binary::Predicate kAttached{0};
constexpr binary::Address kPairSlot{binary::kStackPointer, -8};
constexpr binary::Address kOtherSlot{binary::kStackPointer, -12};

// It also does the work of the kernel's first instruction, which loads the stack pointer.
void leave_unless_set(binary::Assembler& code, uint32_t constant) {
  constexpr binary::UniformRegister kWord{4};
  code.load_constant(binary::kStackPointer, code.arch().constants.stack_top);
  code.load_uniform_constant(kWord, binary::kModuleBank, constant);
  code.compare(kAttached, binary::kZero, binary::Compare::kNotEqual, kWord);
  code.when(!kAttached).jump_to_offset(binary::kInstructionBytes);
}

void save_for_gate(binary::Assembler& code) {
  code.await_scoreboards(binary::kAllScoreboards);
  code.store_local(kPairSlot, kFlagPair, 2);
  code.store_local(kOtherSlot, kSavedPredicates, 1);
  code.save_predicates(kSavedPredicates);
}

void restore_after_gate(binary::Assembler& code) {
  code.restore_predicates(kSavedPredicates);
  code.load_local(kFlagPair, kPairSlot, 2);
  code.load_local(kSavedPredicates, kOtherSlot, 1);
}

}  // namespace

// Nothing is live at a kernel's start. A function must save what its gate uses.
void write_flag_gate(const Gate& gate, const GateFlags& flags) {
  binary::Assembler& code = gate.code;
  const bool is_kernel = gate.section.is_kernel;
  if (is_kernel && flags.any_attached) leave_unless_set(code, *flags.any_attached);
  if (!is_kernel) save_for_gate(code);
  code.move(kFlagPair, 0U);
  gate.relocate_latest(binary::kAddressLowRelocation, flags.symbol);
  code.move(kFlagPair + 1, 0U);
  gate.relocate_latest(binary::kAddressHighRelocation, flags.symbol);
  load_cached_pair(code, kFlagPair,
                   {kFlagPair, static_cast<int32_t>(flags.offsets.at(gate.section.index))});
  code.compare(kAttached, kFlagPair, binary::Compare::kNotEqual, binary::kZero);
  const auto attached = code.new_label();
  code.when(kAttached).jump(attached);
  if (!is_kernel) restore_after_gate(code);
  gate.resume_original();
  code.place(attached);
  if (!is_kernel) restore_after_gate(code);
  code.jump_to_offset(twin_start(gate.section));
}

}  // namespace warpglass::instrument
