#include "instrument/calls/ring_code.h"

#include <bit>

#include "instrument/calls/channel_layout.h"

namespace warpglass::instrument {
namespace {

using binary::Compare;
using binary::kZero;
using binary::Register;
using binary::Scope;

constexpr Register kHostSide = kFirstForWaiting;
constexpr Register kConsumed = kHostSide + 2;
constexpr Register kReaderState = kHostSide + 3;
constexpr Register kPushed = kHostSide + 4;  // four registers
constexpr Register kMailboxEntry = kHostSide + 8;

// Each question to the host crosses the bus that the records must cross too.
constexpr uint32_t kPollIntervalNs = 8000;

}  // namespace

void RingCode::reserve(binary::Value count) {
  code_.move(own_.slot, count);
  code_.when(own_.leader)
      .atomic_add(own_.slot, {own_.ring, offsetof(RingHeader, head)}, own_.slot, 1);
  code_.when(own_.leader).load_global(own_.temporary, {own_.ring, offsetof(RingHeader, limit)}, 1);
}

void RingCode::jump_if_any(binary::Predicate condition, Label target) {
  code_.any_lane(own_.flag, condition);
  code_.when(own_.flag).jump(target);
}

void RingCode::jump_if_past_limit(Label target) {
  code_.subtract(own_.temporary, own_.slot, own_.temporary);
  code_.compare_signed(own_.flag, own_.temporary, Compare::kAtLeast, kZero, own_.leader);
  jump_if_any(own_.flag, target);
}

// Renews the limit, and sets the flag in all lanes if the slot lies beyond the usable ones.
void RingCode::ask_host_for_room(uint32_t usable_slots) {
  code_.when(own_.leader).load_global(kConsumed, {kHostSide}, 2, Scope::kSystem);
  code_.add(kPushed, kConsumed, ring_slots_ - kWarpStartSlots);
  code_.when(own_.leader).store_global({own_.ring, offsetof(RingHeader, limit)}, kPushed, 1);
  code_.subtract(own_.temporary, own_.slot, kConsumed);
  code_.compare_signed(own_.flag, own_.temporary, Compare::kAtLeast, usable_slots, own_.leader);
  code_.compare(own_.flag, kReaderState, Compare::kNotEqual,
                static_cast<uint32_t>(ReaderState::kAbandoned), own_.flag);
  code_.any_lane(own_.flag, own_.flag);
}

void RingCode::wait_for_room(Label had_room) {
  const Label again = code_.new_label();
  const Label rest = code_.new_label();
  const Label ask = code_.new_label();
  code_.when(own_.leader).load_global(kHostSide, {own_.ring, offsetof(RingHeader, door)}, 2);
  ask_host_for_room(ring_slots_ - kWarpStartSlots);
  code_.when(!own_.flag).jump(had_room);

  code_.place(again);
  code_.compare(own_.flag, kReaderState, Compare::kEqual, kZero, own_.leader);
  jump_if_any(own_.flag, rest);
  push_oldest_records();
  code_.jump(ask);
  code_.place(rest);
  pause(kPollIntervalNs, kPushed);
  code_.place(ask);
  // Waiting for an eighth of the ring gives a few long waits, not one for each record.
  ask_host_for_room(ring_slots_ - ring_slots_ / 8);
  code_.when(own_.flag).jump(again);
}

void RingCode::push_oldest_records() {
  constexpr Register kPosition = kReaderState;
  constexpr int32_t kMailbox = offsetof(HostSide, mailbox);
  const Label next = code_.new_label();
  code_.move(kPosition, kPushBatch);
  code_.when(own_.leader)
      .atomic_add(kPosition, {own_.ring, offsetof(RingHeader, next_push)}, kPosition, 1);

  code_.place(next);
  // The first unconsumed slot that belongs at this position of the mailbox.
  code_.subtract(own_.temporary, kPosition, kConsumed);
  code_.bit_and(own_.temporary, own_.temporary, kMailboxEntries - 1);
  code_.add(own_.temporary, own_.temporary, kConsumed);
  code_.bit_and(kPushed, own_.temporary, ring_slots_ - 1);
  code_.index(kPushed, kPushed, sizeof(Record), own_.ring);
  code_.when(own_.leader).load_global(kPushed, {kPushed, sizeof(RingHeader)}, 4);

  code_.move(kMailboxEntry, kPushed + 3);
  code_.move(kPushed + 3, own_.temporary);
  code_.move(own_.temporary, kMailboxEntry);
  code_.bit_and(kMailboxEntry, kPosition, kMailboxEntries - 1);
  code_.index(kMailboxEntry, kMailboxEntry, sizeof(MailboxEntry), kHostSide);
  code_.when(own_.leader).store_global({kMailboxEntry, kMailbox}, kPushed, 4, Scope::kSystem);
  code_.move(kPushed, own_.temporary);
  code_.when(own_.leader)
      .store_global({kMailboxEntry, kMailbox + sizeof(Record)}, kPushed, 4, Scope::kSystem);

  code_.add(kPosition, kPosition, 1U);
  code_.bit_and(own_.temporary, kPosition, kPushBatch - 1);
  code_.compare(own_.flag, own_.temporary, Compare::kNotEqual, kZero, own_.leader);
  jump_if_any(own_.flag, next);
}

void RingCode::locate(Register address, Register slot, binary::Value field) {
  code_.bit_and(own_.temporary, slot, ring_slots_ - 1);
  code_.shift_right(slot, slot, static_cast<uint32_t>(std::countr_zero(ring_slots_)));
  code_.index(address, own_.temporary, sizeof(Record), own_.ring);
  if (!field.source) code_.move(own_.temporary, field);
  code_.multiply_add(slot, slot, 1U << kLapShift, field.source.value_or(own_.temporary));
}

void RingCode::store(Register address, Register record, int32_t slots_on) {
  const int32_t offset = int32_t{sizeof(RingHeader)} + slots_on * int32_t{sizeof(Record)};
  code_.when(own_.leader).store_global({address, offset}, record, 4);
}

void RingCode::pause(uint32_t nanoseconds, Register clock) {
  const Label again = code_.new_label();
  code_.read_timer(clock);
  code_.move(own_.temporary, clock);
  code_.place(again);
  code_.idle(30);
  code_.read_timer(clock);
  code_.subtract(clock, clock, own_.temporary);
  code_.compare(own_.flag, clock, Compare::kLess, nanoseconds, own_.leader);
  jump_if_any(own_.flag, again);
}

}  // namespace warpglass::instrument
