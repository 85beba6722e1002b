#pragma once

#include <mutex>
#include <span>

#include "collect/calls/event_packer.h"

namespace warpglass::collect {

// The host's end of one ring. It takes each record once and in order, from a copy of the ring or
// from the mailbox, whichever has it first, and then frees its slot. Safe to share between threads.
class RingReader {
 public:
  RingReader(instrument::HostSide& host_side, uint32_t ring_slots, EventPacker packer);

  // The next slot to be taken.
  [[nodiscard]] uint32_t consumed() const;

  // Both stop at the first slot that is reserved but not written yet, and return how many they
  // took.
  size_t take_copy(uint32_t first_slot, std::span<const instrument::Record> copy);
  size_t take_mailbox();

  void set_state(instrument::ReaderState state);
  void flush();

 private:
  [[nodiscard]] bool belongs_to(const instrument::Record& record, uint32_t slot) const;
  void take(std::span<const instrument::Record> records);

  instrument::HostSide& host_side_;
  int lap_bits_;
  std::mutex mutex_;
  EventPacker packer_;
};

}  // namespace warpglass::collect
