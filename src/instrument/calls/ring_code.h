#pragma once

#include "binary/sass/assembler.h"

namespace warpglass::instrument {

// The registers in which RingCode takes and gives values.
struct RingRegisters {
  binary::Register ring;  // a pair
  binary::Register slot;
  binary::Register temporary;
  binary::Predicate leader;  // holds in the lane that does the work, or in none
  binary::Predicate flag;    // free to be changed
};

// Waiting for room changes these too.
constexpr binary::Register kFirstForWaiting{12};
constexpr unsigned kPairsForWaiting = 5;

// The code with which one lane of a warp takes slots in a ring. Every jump in it is taken by all
// active lanes or by none, and it never yields, so it leaves the warp's convergence as it was.
class RingCode {
 public:
  using Label = binary::Assembler::Label;

  RingCode(binary::Assembler& code, uint32_t ring_slots, RingRegisters registers)
      : code_(code), ring_slots_(ring_slots), own_(registers) {}

  // Asks for `count` slots. Other work may follow while the answer is on its way to `slot`.
  void reserve(binary::Value count);
  // The limit in GPU memory is only a lower bound, so the ring may have room after all.
  void jump_if_past_limit(Label target);
  // Jumps if the host says that there is room. Otherwise waits for room, and falls through.
  void wait_for_room(Label had_room);

  // The pair `address` becomes the place of `slot` in the ring, and `slot` becomes its tagged word.
  // `field` gives the word's low bits.
  void locate(binary::Register address, binary::Register slot, binary::Value field);
  void store(binary::Register address, binary::Register record, int32_t slots_on = 0);

  // Spins, using the pair `clock` and `temporary`.
  void pause(uint32_t nanoseconds, binary::Register clock);
  void jump_if_any(binary::Predicate condition, Label target);

 private:
  void ask_host_for_room(uint32_t usable_slots);
  void push_oldest_records();

  binary::Assembler& code_;
  uint32_t ring_slots_;
  RingRegisters own_;
};

}  // namespace warpglass::instrument
