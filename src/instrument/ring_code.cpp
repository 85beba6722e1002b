#include "instrument/ring_code.h"

#include <bit>

#include "instrument/channel_layout.h"

namespace warpglass::instrument {
namespace {

using binary::Compare;
using binary::kZero;
using binary::Register;
using binary::Scope;
using reg::kRing;
using reg::kSlot;
using reg::kTemporary;

constexpr Register kDoor = reg::kFirstForWaiting;
constexpr Register kConsumed = kDoor + 2;
constexpr Register kDoorState = kDoor + 3;
constexpr Register kPushed = kDoor + 4;  // four registers
constexpr Register kMailboxEntry = kDoor + 8;

// Each question to the host crosses the bus that the records must cross too.
constexpr uint32_t kPollIntervalNs = 8000;

}  // namespace

void RingCode::reserve(uint32_t count) {
  code_.move(kSlot, count);
  code_.when(leader_).atomic_add(kSlot, {kRing, offsetof(RingHeader, head)}, kSlot, 1);
  code_.when(leader_).load_global(kTemporary, {kRing, offsetof(RingHeader, limit)}, 1);
}

void RingCode::jump_if_any(binary::Predicate condition, Label target) {
  code_.any_lane(flag_, condition);
  code_.when(flag_).jump(target);
}

void RingCode::jump_if_past_limit(Label target) {
  code_.subtract(kTemporary, kSlot, kTemporary);
  code_.compare_signed(flag_, kTemporary, Compare::kAtLeast, kZero, leader_);
  jump_if_any(flag_, target);
}

// Renews the limit, and sets the flag in all lanes if the slot lies beyond the usable ones.
void RingCode::ask_host_for_room(uint32_t usable_slots) {
  code_.when(leader_).load_global(kConsumed, {kDoor}, 2, Scope::kSystem);
  code_.add(kPushed, kConsumed, ring_slots_ - kWarpStartSlots);
  code_.when(leader_).store_global({kRing, offsetof(RingHeader, limit)}, kPushed, 1);
  code_.subtract(kTemporary, kSlot, kConsumed);
  code_.compare_signed(flag_, kTemporary, Compare::kAtLeast, usable_slots, leader_);
  code_.compare(flag_, kDoorState, Compare::kNotEqual, static_cast<uint32_t>(DoorState::kAbandoned),
                flag_);
  code_.any_lane(flag_, flag_);
}

void RingCode::wait_for_room(Label had_room) {
  const Label again = code_.new_label();
  const Label rest = code_.new_label();
  const Label ask = code_.new_label();
  code_.when(leader_).load_global(kDoor, {kRing, offsetof(RingHeader, door)}, 2);
  ask_host_for_room(ring_slots_ - kWarpStartSlots);
  code_.when(!flag_).jump(had_room);

  code_.place(again);
  code_.compare(flag_, kDoorState, Compare::kEqual, kZero, leader_);
  jump_if_any(flag_, rest);
  push_oldest_records();
  code_.jump(ask);
  code_.place(rest);
  pause(kPollIntervalNs, kPushed);
  code_.place(ask);
  // Waiting for an eighth of the ring gives a few long waits, not one for each record.
  ask_host_for_room(ring_slots_ - ring_slots_ / 8);
  code_.when(flag_).jump(again);
}

void RingCode::push_oldest_records() {
  constexpr Register kPosition = kDoorState;
  constexpr int32_t kMailbox = offsetof(Door, mailbox);
  const Label next = code_.new_label();
  code_.move(kPosition, kPushBatch);
  code_.when(leader_).atomic_add(kPosition, {kRing, offsetof(RingHeader, next_push)}, kPosition, 1);

  code_.place(next);
  // The first unconsumed slot that belongs at this position of the mailbox.
  code_.subtract(kTemporary, kPosition, kConsumed);
  code_.bit_and(kTemporary, kTemporary, kMailboxEntries - 1);
  code_.add(kTemporary, kTemporary, kConsumed);
  code_.bit_and(kPushed, kTemporary, ring_slots_ - 1);
  code_.index(kPushed, kPushed, sizeof(Record), kRing);
  code_.when(leader_).load_global(kPushed, {kPushed, sizeof(RingHeader)}, 4);

  code_.move(kMailboxEntry, kPushed + 3);
  code_.move(kPushed + 3, kTemporary);
  code_.move(kTemporary, kMailboxEntry);
  code_.bit_and(kMailboxEntry, kPosition, kMailboxEntries - 1);
  code_.index(kMailboxEntry, kMailboxEntry, sizeof(MailboxEntry), kDoor);
  code_.when(leader_).store_global({kMailboxEntry, kMailbox}, kPushed, 4, Scope::kSystem);
  code_.move(kPushed, kTemporary);
  code_.when(leader_).store_global({kMailboxEntry, kMailbox + sizeof(Record)}, kPushed, 4,
                                   Scope::kSystem);

  code_.add(kPosition, kPosition, 1U);
  code_.bit_and(kTemporary, kPosition, kPushBatch - 1);
  code_.compare(flag_, kTemporary, Compare::kNotEqual, kZero, leader_);
  jump_if_any(flag_, next);
}

void RingCode::locate(Register address, Register slot, binary::Value field) {
  code_.bit_and(kTemporary, slot, ring_slots_ - 1);
  code_.shift_right(slot, slot, static_cast<uint32_t>(std::countr_zero(ring_slots_)));
  code_.index(address, kTemporary, sizeof(Record), kRing);
  if (!field.source) code_.move(kTemporary, field);
  code_.multiply_add(slot, slot, 1U << kLapShift, field.source.value_or(kTemporary));
}

void RingCode::store(Register address, Register record) {
  code_.when(leader_).store_global({address, sizeof(RingHeader)}, record, 4);
}

void RingCode::pause(uint32_t nanoseconds, Register clock) {
  const Label again = code_.new_label();
  code_.read_timer(clock);
  code_.move(kTemporary, clock);
  code_.place(again);
  code_.idle(30);
  code_.read_timer(clock);
  code_.subtract(clock, clock, kTemporary);
  code_.compare(flag_, clock, Compare::kLess, nanoseconds, leader_);
  jump_if_any(flag_, again);
}

}  // namespace warpglass::instrument
