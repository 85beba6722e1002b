#include "instrument/calls/entry_probe.h"

#include "binary/elf/cubin.h"
#include "instrument/calls/channel_layout.h"
#include "instrument/calls/page_turn.h"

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

// These live until the warp's start is recorded, so they lie below those that turning a page uses.
constexpr Register kLaunch{0};
constexpr Register kBlock{2};
constexpr Register kPlace{3};
constexpr Register kRecord{4};  // four
constexpr Register kStream{8};  // a pair
constexpr Register kSlot{10};
constexpr Register kTemporary{11};

constexpr Register kState{12};    // four, as in Stream
constexpr Register kControl{20};  // a pair
constexpr Register kWarpsInGrid{19};

constexpr uint32_t kMostTries = 1 << 18;

// From kStream and kState.
void emit_thread_state(Assembler& code, ProbeKind kind) {
  code.load_constant(kStackPointer, code.arch().constants.stack_top);
  if (kind == ProbeKind::kCounting) {
    code.move_uniform(warp::kLimit, kState + 2);
    for (int index = 0; index < warp::kCounters; ++index)
      code.move_uniform(warp::counter(index), 0U);
  }
  if (kind != ProbeKind::kPlain) {
    warp::take_page(code, kState, kind);
    code.ballot_uniform(warp::kLiveLanes, binary::kTrue);
    code.move_uniform(warp::kStream, kStream);
    code.move_uniform(warp::kStream + 1, kStream + 1);
    return;
  }
  code.store_local({kStackPointer, kThreadStreamOffset}, kStream, 2);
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

// Sets kBlock, kPlace, kWarpsInGrid, kLeader, and kStream to the first of the SM.
void emit_position(Assembler& code) {
  constexpr Register kThreads{18};
  constexpr Register kSm{5};
  code.read_special(kSm, Special::kSm);
  code.bit_and(kSm, kSm, kMaxSms - 1);
  code.index(kStream, kSm, sizeof(uint64_t), kControl);
  code.load_global(kStream, {kStream, offsetof(Control, streams_of_sm)}, 2);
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
void emit_launch_number(Assembler& code) {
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
  jump_if_any(code, kFlag, read_result);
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
  jump_if_any(code, kFlag, number_launch);
  code.when(kLeader).load_global(kSettings, {kControl, offsetof(Control, sample_inverse)}, 4);
  code.when(kLeader).load_global(kPublished, {kTicket, kResult}, 2);
  code.subtract(kPublished, kPublished, kRound);
  code.compare_signed(kFlag, kPublished, Compare::kLess, kZero, kLeader);
  jump_if_any(code, kFlag, read_result);
  code.move(kLaunch, kPublished + 1);

  code.multiply_add(kOrdinal, kBlock, kSettings, kZero);
  code.rotate_right(kOrdinal, kOrdinal, kSettings + 1);
  code.compare(kSkipped, kOrdinal, Compare::kGreater, kSettings + 2);
  code.when(kSkipped).move(kLaunch, kZero);
}

// Sets kStream and kState. The stream of the warp's own place in the SM is nearly always free.
void emit_claim(Assembler& code, Assembler::Label none_free) {
  const Assembler::Label next = code.new_label();
  const Assembler::Label claimed = code.new_label();
  code.read_special(kSlot, Special::kVirtualId);
  code.shift_right(kSlot, kSlot, 8);
  code.bit_and(kSlot, kSlot, kWarpsInSm - 1);
  code.index(kStream, kSlot, sizeof(Stream), kStream);
  code.place(next);
  code.move(kTemporary, 1U);
  code.when(kLeader).atomic_add(kTemporary, {kStream, offsetof(Stream, claims)}, kTemporary, 1);
  code.load_global(kState, {kStream}, 4);
  code.compare(kFlag, kTemporary, Compare::kEqual, kZero, kLeader);
  jump_if_any(code, kFlag, claimed);
  code.add(kStream, kStream, uint32_t{sizeof(Stream)});
  code.add(kSlot, kSlot, 1U);
  code.compare(kFlag, kSlot, Compare::kLess, kStreams);
  code.when(kFlag).jump(next);
  code.jump(none_free);
  code.place(claimed);
}

// Writes a WarpStart at the cursor, and moves that on.
void emit_start_records(Assembler& code, uint32_t site) {
  constexpr Register kFirst = kRecord + 2;
  constexpr Register kSecond = kRecord + 3;
  const binary::LaunchConstants& constants = code.arch().constants;
  const auto write = [&](int32_t offset) {
    code.when(kLeader).store_global({kState, offset}, kRecord, 4);
  };
  const auto load_high_half = [&](Register result, uint32_t offset, Register low_half) {
    code.load_constant(kTemporary, offset);
    code.multiply_add(result, kTemporary, 1U << 16, low_half);
  };

  code.read_timer(kRecord);
  code.move(kFirst, site);
  code.ballot(kSecond, binary::kTrue);
  write(offsetof(WarpStart, entry));

  code.move(kFirst, kLaunch);
  code.move(kSecond, kBlock);
  write(offsetof(WarpStart, launch_and_block));

  code.load_constant(kSecond, constants.block_dim);
  load_high_half(kFirst, constants.block_dim + 8U, kPlace);
  load_high_half(kSecond, constants.block_dim + 4U, kSecond);
  code.add(kFirst, kFirst, kWarpStartFlag);
  write(offsetof(WarpStart, place_and_size));

  code.load_constant(kFirst, constants.grid_id);
  code.load_constant(kSecond, constants.grid_id + 4U);
  write(offsetof(WarpStart, grid_id));

  code.load_constant(kFirst, constants.grid_dim);
  code.load_constant(kSecond, constants.grid_dim + 4U);
  load_high_half(kSecond, constants.grid_dim + 8U, kSecond);
  write(offsetof(WarpStart, grid_size));
  code.add(kState, kState, uint32_t{sizeof(WarpStart)});
}

void emit_tracing_decision(ProbeSite& place, const TraceSettings& settings,
                           Assembler::Label untraced) {
  Assembler& code = place.code;
  code.move(kControl, 0U);
  place.relocate_latest(binary::kAddressLowRelocation, settings.control_symbol, 0);
  code.move(kControl + 1, 0U);
  place.relocate_latest(binary::kAddressHighRelocation, settings.control_symbol, 0);
  code.load_global(kControl, {kControl}, 2);
  code.compare(kFlag, kControl + 1, Compare::kEqual, kZero);
  jump_if_any(code, kFlag, untraced);
  // Without a counter the launch is not even numbered, and so takes nearly its own time.
  code.load_global(kTemporary, {kControl, sizeof(uint32_t)}, 1);
  code.compare(kFlag, kTemporary, Compare::kEqual, kZero);
  jump_if_any(code, kFlag, untraced);

  emit_position(code);
  if (settings.fold_group) warp::load_folded(code, kRecord, kControl, *settings.fold_group);
  emit_launch_number(code);
  code.compare(kFlag, kLaunch, Compare::kEqual, kZero, kLeader);
  jump_if_any(code, kFlag, untraced);
}

}  // namespace

void emit_traced_entry(ProbeSite& place, const TraceSettings& settings, uint32_t site) {
  Assembler& code = place.code;
  const Assembler::Label untraced = code.new_label();
  const Assembler::Label page_full = code.new_label();
  const Assembler::Label write = code.new_label();
  const Assembler::Label resume = code.new_label();

  emit_tracing_decision(place, settings, untraced);
  emit_claim(code, untraced);
  code.subtract(kTemporary, kState + 2, kState);
  code.compare(kFlag, kTemporary, Compare::kLess, uint32_t{sizeof(WarpStart)});
  code.when(kFlag).jump(page_full);
  code.place(write);
  emit_start_records(code, site);
  if (settings.kind == ProbeKind::kPlain) {
    code.ballot(kTemporary, binary::kTrue);
    code.store_global({kStream}, kState, 4, binary::Scope::kSm);
    code.store_global({kStream, offsetof(Stream, live_lanes)}, kTemporary, 1, binary::Scope::kSm);
  }
  for (const uint8_t number : settings.stamp_registers) code.move_uniform({number}, kNoStamp);
  emit_thread_state(code, settings.kind);
  code.jump(resume);  // which finishes its work, as the jumps of the other paths do
  code.place(resume);

  place.out_of_line([&code, settings, untraced, page_full, write, resume] {
    code.place(page_full);
    code.move(kOldCursor, kState);
    code.read_timer(kRecord);
    emit_page_turn(code, {kStream, kRecord, kLeader, kFlag});
    code.load_global(kState, {kStream}, 4);
    code.jump(write);

    code.place(untraced);
    if (settings.twin_start) {
      code.load_constant(kStackPointer, code.arch().constants.stack_top);
      return code.jump_to_offset(int64_t{binary::kInstructionBytes} - *settings.twin_start);
    }
    emit_untraced_entry(code, settings.kind);
    code.jump(resume);
  });
}

void emit_untraced_entry(Assembler& code, ProbeKind kind) {
  for (const Register each : {kStream + 1, kState, kState + 1, kState + 2}) code.move(each, kZero);
  for (int word = 0; word < 2 && kind != ProbeKind::kPlain; ++word)
    code.move_uniform(warp::kFolded + word, 0U);
  emit_thread_state(code, kind);
}

}  // namespace warpglass::instrument
