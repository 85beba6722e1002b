#include "instrument/calls/batch_probe.h"

#include <bit>

#include "base/site_table.h"
#include "instrument/calls/channel_layout.h"

namespace warpglass::instrument {
namespace {

using binary::Compare;
using binary::kZero;
using binary::Register;

constexpr uint32_t kTopByte = ~kFieldMask;

binary::UniformRegister held_word(uint32_t age, uint32_t word) {
  return batch::kNewest + static_cast<int>(age * batch::kWordsHeld + word);
}

}  // namespace

void BatchProbe::emit_recording() {
  code_.place(start_);
  code_.compare(own_.leader, kZero, Compare::kNotEqual, batch::kRing + 1, passes_);
  if (!request_.ends_batch) code_.compare(own_.flag, kZero, Compare::kEqual, batch::kRoom);
  if (passes_ != binary::kTrue) code_.any_lane(own_.leader, own_.leader);
  code_.when(!own_.leader).jump(done_);
  if (request_.ends_batch) {
    reserve_batch();
    ring_.jump_if_past_limit(past_limit_);
    write_any_batch();
  } else {
    code_.when(own_.flag).jump(full_);
    hold();
  }
  code_.place(done_);
}

// Registers cannot be indexed, so all records move up by one.
void BatchProbe::hold() {
  const Register time = own_.ring;
  code_.read_timer(time);
  for (uint32_t age = batch::kMostHeld - 1; age > 0; --age) {
    for (uint32_t word = 0; word < batch::kWordsHeld; ++word) {
      code_.move_uniform(held_word(age, word), held_word(age - 1, word));
    }
  }
  code_.ballot_uniform(held_word(0, 2), passes_);
  code_.add_uniform(batch::kRoom, batch::kRoom, -1U);
  code_.shift_add(time + 1, time + 1, kLapShift, request_.site);
  code_.move_uniform(held_word(0, 1), time);
  code_.move_uniform(held_word(0, 0), time + 1);
}

void BatchProbe::load_ring() {
  code_.move(own_.ring, batch::kRing);
  code_.move(own_.ring + 1, batch::kRing + 1);
}

// Gives the last of the slots, and this site's own record as a held one would stand in `record_`.
void BatchProbe::reserve_batch() {
  const Register time = record_ + 2;
  const Register count = record_ + 3;
  code_.read_special(record_, binary::Special::kLanesBelow);
  code_.ballot(record_ + 1, passes_);
  load_ring();
  code_.move(count, batch::kRoom);
  code_.move(own_.slot, batch::kSize);
  code_.subtract(count, own_.slot, count);
  code_.bit_and(record_, record_, record_ + 1);
  code_.compare(own_.leader, record_, Compare::kEqual, kZero, passes_);
  ring_.reserve(count);
  code_.read_timer(time);
  code_.shift_add(record_, time + 1, kLapShift, request_.site);
  if (request_.ends_batch) {
    code_.move(count, batch::kRoom);
    code_.subtract(own_.slot, own_.slot, count);
  }
  code_.add(own_.slot, own_.slot, batch::kMostHeld);
}

void BatchProbe::fetch_held(uint32_t age) {
  code_.move(record_, held_word(age, 0));
  code_.move(record_ + 2, held_word(age, 1));
}

// Puts the slot's lap in the top byte of the record's tagged word.
void BatchProbe::take_lap() {
  code_.shift_add(record_ + 1, own_.slot, kLapShift - std::countr_zero(ring_slots_), kZero);
}

// Moves the site from the record's first word to its tagged one, and puts the key in its place.
void BatchProbe::complete_record(Register key) {
  code_.select_bits(record_ + 1, kTopByte, record_ + 1, record_);
  code_.select_bits(record_, kTopByte, record_, key);
}

// Its slots share one address and one lap. A batch that straddles the ring's end goes the way of
// one that is past the limit.
void BatchProbe::write_full_batch() {
  const Register tagged = record_ + 1;
  const Register key = own_.slot;
  code_.subtract(tagged, own_.slot, own_.temporary);
  code_.compare_signed(own_.flag, tagged, Compare::kLess, kZero, own_.leader);
  code_.bit_and(tagged, own_.slot, ring_slots_ - 1);
  code_.compare(own_.flag, tagged, Compare::kAtLeast, batch::kMostHeld, own_.flag);
  code_.any_lane(own_.flag, own_.flag);
  code_.when(!own_.flag).jump(past_limit_);
  code_.index(own_.ring, tagged, sizeof(Record), own_.ring);
  take_lap();
  code_.move(key, batch::kKey);
  code_.ballot(record_ + 3, passes_);
  for (uint32_t back = 0; back < batch::kSize; ++back) {
    if (back > 0) {
      fetch_held(back - 1);
      code_.move(record_ + 3, held_word(back - 1, 2));
    }
    complete_record(key);
    ring_.store(own_.ring, record_, -static_cast<int32_t>(back));
  }
  code_.move_uniform(batch::kRoom, batch::kMostHeld);
}

// Starts again if the flag is set.
void BatchProbe::write_any_batch() {
  const Register lanes = record_ + 3;
  code_.place(write_any_);
  for (uint32_t back = 0; back < batch::kSize; ++back) {
    if (back > 0) {
      code_.add(own_.slot, own_.slot, -1U);
      fetch_held(back - 1);
      code_.move(lanes, batch::kRoom);
      code_.compare(own_.leader, lanes, Compare::kLess, batch::kSize - back, own_.leader);
      load_ring();
    }
    code_.bit_and(lanes, own_.slot, ring_slots_ - 1);
    take_lap();
    code_.index(own_.ring, lanes, sizeof(Record), own_.ring);
    code_.move(lanes, batch::kKey);
    complete_record(lanes);
    if (back > 0) {
      code_.move(lanes, held_word(back - 1, 2));
    } else {
      code_.ballot(lanes, passes_);
    }
    ring_.store(own_.ring, record_);
  }
  code_.move_uniform(batch::kRoom, batch::kMostHeld);
  code_.when(own_.flag).jump(start_);
  if (request_.may_be_fatal) code_.compare(own_.leader, kZero, Compare::kEqual, kZero);
  pause_if_fatal();
}

void BatchProbe::emit_out_of_line() {
  if (!request_.ends_batch) {
    code_.place(full_);
    reserve_batch();
    write_full_batch();
    code_.jump(done_);
    write_any_batch();
    code_.jump(done_);
  }
  code_.place(past_limit_);
  wait_for_room(write_any_);
  // This record tells when the wait began. The site makes a new one, which tells when it ended.
  static_assert(kWaitSite == 0);
  code_.bit_and(record_, record_, kTopByte);
  code_.compare(own_.flag, kZero, Compare::kEqual, kZero);
  code_.jump(write_any_);
}

}  // namespace warpglass::instrument
