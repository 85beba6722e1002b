#include "instrument/calls/entry_probe.h"

#include "binary/elf/cubin.h"
#include "instrument/calls/batch_probe.h"
#include "instrument/calls/channel_layout.h"
#include "instrument/calls/ring_code.h"

namespace warpglass::instrument {
namespace {

using binary::Assembler;
using binary::Compare;
using binary::kStackPointer;
using binary::kZero;
using binary::Predicate;
using binary::Register;
using binary::Special;

constexpr Predicate kLeader{0};
constexpr Predicate kFlag{1};
constexpr Predicate kSkipped{2};

// These live until the warp's start is recorded, so they lie below those that waiting uses.
constexpr Register kLaunch{0};
constexpr Register kBlock{2};
constexpr Register kPlace{3};
constexpr Register kKey{4};
constexpr Register kSlot{5};
constexpr Register kTime{6};  // a pair
constexpr Register kRing{8};  // a pair
constexpr Register kWaited{10};
constexpr Register kTemporary{11};

constexpr Register kControl{20};  // a pair
constexpr Register kWarpsInGrid{19};

constexpr uint32_t kMostTries = 1 << 18;

void emit_thread_state(Assembler& code, bool batched) {
  code.load_constant(kStackPointer, code.arch().constants.stack_top);
  if (batched) {
    code.move_uniform(batch::kRing, kRing);
    code.move_uniform(batch::kRing + 1, kRing + 1);
    code.move_uniform(batch::kKey, kKey);
    code.move_uniform(batch::kRoom, batch::kMostHeld);
    return;
  }
  code.store_local({kStackPointer, kThreadRingOffset}, kRing, 2);
  code.store_local({kStackPointer, kThreadKeyOffset}, kKey, 1);
  code.add(kStackPointer, kStackPointer, -kThreadStateBytes);
}

// `linear` becomes x + X * (y + Y * z), and `size` X * Y * Z.
void emit_linear_index(Assembler& code, Register linear, Register size, Special x, uint32_t dims) {
  constexpr Register kIndex{12};
  constexpr Register kExtent{15};
  for (int axis = 0; axis < 3; ++axis) {
    code.read_special(kIndex + axis, static_cast<Special>(static_cast<int>(x) + axis));
    code.load_constant(kExtent + axis, dims + 4 * static_cast<uint32_t>(axis));
  }
  code.multiply_add(linear, kIndex + 2, kExtent + 1, kIndex + 1);
  code.multiply_add(size, kExtent, kExtent + 1, kZero);
  code.multiply_add(linear, linear, kExtent, kIndex);
  code.multiply_add(size, size, kExtent + 2, kZero);
}

// Sets kBlock, kPlace, kWarpsInGrid, kLeader and kRing.
void emit_position(Assembler& code) {
  constexpr Register kThreads{18};
  constexpr Register kSm{5};
  code.read_special(kSm, Special::kSm);
  code.bit_and(kSm, kSm, kMaxSms - 1);
  code.index(kRing, kSm, sizeof(uint64_t), kControl);
  code.load_global(kRing, {kRing, offsetof(Control, ring_of_sm)}, 2);
  emit_linear_index(code, kPlace, kThreads, Special::kThreadX, code.arch().constants.block_dim);
  emit_linear_index(code, kBlock, kWarpsInGrid, Special::kBlockX, code.arch().constants.grid_dim);
  code.add(kThreads, kThreads, 31U);
  code.shift_right(kThreads, kThreads, 5);
  code.multiply_add(kWarpsInGrid, kWarpsInGrid, kThreads, kZero);
  code.shift_right(kPlace, kPlace, 5);
  code.multiply_add(kPlace, kSm, 32U, kPlace);
  code.read_special(kSm, Special::kLanesBelow);
  code.compare(kLeader, kSm, Compare::kEqual, kZero);
}

// Sets the leader's kLaunch. Each warp draws a ticket; the first numbers the launch for the others,
// and the last readies the ticket for the next launch with this grid id.
void emit_launch_number(Assembler& code, RingCode& ring) {
  constexpr Register kTicket{10};
  constexpr Register kStarted{4};
  constexpr Register kRound{5};
  constexpr Register kPublished{6};  // a pair
  constexpr Register kSettings{12};  // the first four words of Control
  constexpr Register kAmount{16};    // a pair
  constexpr Register kOrdinal{18};
  constexpr int32_t kCount = sizeof(Control);
  constexpr int32_t kResult = kCount + offsetof(LaunchTicket, published_round);
  constexpr Register kTries = kWarpsInGrid;
  const Assembler::Label number_launch = code.new_label();
  const Assembler::Label read_result = code.new_label();

  code.load_constant(kTicket, code.arch().constants.grid_id);
  code.bit_and(kTicket, kTicket, kLaunchTickets - 1);
  code.index(kTicket, kTicket, sizeof(LaunchTicket), kControl);
  code.move(kAmount, 1U);
  code.move(kAmount + 1, kZero);
  code.when(kLeader).atomic_add(kStarted, {kTicket, kCount}, kAmount, 2);
  code.add(kStarted, kStarted, 1U);
  code.add(kRound, kRound, 1U);
  // Adding 2^32 - warps clears the count and carries into the round.
  code.compare(kFlag, kStarted, Compare::kEqual, kWarpsInGrid, kLeader);
  code.subtract(kAmount, kZero, kWarpsInGrid);
  code.when(kFlag).atomic_add(kAmount, {kTicket, kCount}, kAmount, 2);

  code.compare(kFlag, kStarted, Compare::kNotEqual, 1U, kLeader);
  code.move(kTries, kZero);
  ring.jump_if_any(kFlag, read_result);
  code.place(number_launch);
  code.move(kAmount, 1U);
  code.when(kLeader).load_global(kSettings, {kControl}, 4);
  code.when(kLeader).atomic_add(kPublished + 1, {kControl, offsetof(Control, launches)}, kAmount,
                                1);
  code.when(kLeader).atomic_add(kOrdinal, {kSettings}, kAmount, 1, binary::Scope::kSystem);
  code.subtract(kOrdinal, kOrdinal, kSettings + 2);
  code.compare(kSkipped, kOrdinal, Compare::kAtLeast, kSettings + 3);
  code.add(kPublished + 1, kPublished + 1, 1U);
  code.when(kSkipped).move(kPublished + 1, kZero);
  code.move(kPublished, kRound);
  code.when(kLeader).store_global({kTicket, kResult}, kPublished, 2);

  // The first warp is running already, so this wait is short. If two launches that share a ticket
  // have started together, no warp may be first: then this one is, and the report finds warps
  // missing from the launches.
  code.place(read_result);
  code.add(kTries, kTries, 1U);
  code.compare(kFlag, kTries, Compare::kEqual, kMostTries);
  ring.jump_if_any(kFlag, number_launch);
  code.when(kLeader).load_global(kSettings, {kControl, offsetof(Control, sample_inverse)}, 4);
  code.when(kLeader).load_global(kPublished, {kTicket, kResult}, 2);
  code.subtract(kPublished, kPublished, kRound);
  code.compare_signed(kFlag, kPublished, Compare::kLess, kZero, kLeader);
  ring.jump_if_any(kFlag, read_result);
  code.move(kLaunch, kPublished + 1);

  code.multiply_add(kOrdinal, kBlock, kSettings, kZero);
  code.rotate_right(kOrdinal, kOrdinal, kSettings + 1);
  code.compare(kSkipped, kOrdinal, Compare::kGreater, kSettings + 2);
  code.when(kSkipped).move(kLaunch, kZero);
}

// Writes a WarpStart into the reserved slots.
void emit_start_records(Assembler& code, RingCode& ring, uint32_t site) {
  constexpr Register kWords{12};
  constexpr Register kAddress{16};
  constexpr Register kExtent{18};
  const binary::LaunchConstants& constants = code.arch().constants;
  const auto write = [&](uint32_t index, binary::Value field) {
    code.add(kWords + 1, kSlot, index);
    ring.locate(kAddress, kWords + 1, field);
    ring.store(kAddress, kWords);
  };
  const auto load_two_extents = [&](Register result, uint32_t offset) {
    code.load_constant(result, offset);
    code.load_constant(kExtent, offset + 4);
    code.multiply_add(result, kExtent, 1U << 16, result);
  };

  code.multiply_add(kWords, kTime + 1, 1U << kLapShift, kKey);
  code.move(kWords + 2, kTime);
  code.ballot(kWords + 3, binary::kTrue);
  write(0, site | kWarpStartFlag);

  code.move(kWords, kTime + 1);
  code.move(kWords + 2, kLaunch);
  code.move(kWords + 3, kBlock);
  write(1, kPlace);

  code.move(kWords, kWaited);
  code.load_constant(kWords + 2, constants.grid_id);
  code.load_constant(kWords + 3, constants.grid_id + 4U);
  write(2, kZero);

  load_two_extents(kWords, constants.block_dim);
  code.load_constant(kWords + 2, constants.grid_dim);
  load_two_extents(kWords + 3, constants.grid_dim + 4U);
  code.load_constant(kExtent, constants.block_dim + 8U);
  write(3, kExtent);
}

}  // namespace

void emit_traced_entry(ProbeSite& place, Assembler::Label resume, const TraceSettings& settings,
                       uint32_t site) {
  Assembler& code = place.code;
  RingCode ring(code, settings.ring_slots, {kRing, kSlot, kTemporary, kLeader, kFlag});
  const Assembler::Label untraced = code.new_label();
  const Assembler::Label past_limit = code.new_label();
  const Assembler::Label write = code.new_label();

  code.move(kControl, 0U);
  place.relocate_latest(binary::kAddressLowRelocation, settings.control_symbol, 0);
  code.move(kControl + 1, 0U);
  place.relocate_latest(binary::kAddressHighRelocation, settings.control_symbol, 0);
  code.load_global(kControl, {kControl}, 2);
  code.compare(kFlag, kControl + 1, Compare::kEqual, kZero);
  ring.jump_if_any(kFlag, untraced);
  // Without a counter the launch is not even numbered, and so takes nearly its own time.
  code.load_global(kTemporary, {kControl, sizeof(uint32_t)}, 1);
  code.compare(kFlag, kTemporary, Compare::kEqual, kZero);
  ring.jump_if_any(kFlag, untraced);

  emit_position(code);
  emit_launch_number(code, ring);
  code.compare(kFlag, kLaunch, Compare::kEqual, kZero, kLeader);
  ring.jump_if_any(kFlag, untraced);

  code.move(kKey, 1U);
  code.when(kLeader).atomic_add(kKey, {kRing, offsetof(RingHeader, next_key)}, kKey, 1);
  ring.reserve(kWarpStartSlots);
  code.broadcast_lane_zero(kKey, kKey);
  code.bit_and(kKey, kKey, kFieldMask);
  code.move(kWaited, kZero);
  code.read_timer(kTime);
  ring.jump_if_past_limit(past_limit);
  code.place(write);
  emit_start_records(code, ring, site);
  emit_thread_state(code, settings.batched);
  code.jump(resume);

  code.place(past_limit);
  ring.wait_for_room(write);
  code.move(kWaited, kTime);
  code.read_timer(kTime);
  code.subtract(kWaited, kTime, kWaited);
  code.jump(write);

  code.place(untraced);
  if (!settings.twin_start) return emit_untraced_entry(code, settings.batched);
  code.load_constant(kStackPointer, code.arch().constants.stack_top);
  code.jump_to_offset(int64_t{binary::kInstructionBytes} - *settings.twin_start);
}

void emit_untraced_entry(Assembler& code, bool batched) {
  code.move(kRing + 1, kZero);
  emit_thread_state(code, batched);
}

}  // namespace warpglass::instrument
