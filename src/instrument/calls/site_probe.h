#pragma once

#include "instrument/calls/ring_code.h"
#include "instrument/patching/needs.h"

namespace warpglass::instrument {

// The code that records one site.
class SiteProbe {
 public:
  struct Request {
    uint32_t site = 0;
    // The site's lanes are the active ones in which both hold.
    binary::Predicate guard = binary::kTrue;
    binary::Predicate second_guard = binary::kTrue;
    bool ends_batch = false;
    bool may_be_fatal = false;   // the kernel may be killed next, and its unread records with it
    bool shifts_return = false;  // see shift_return_address
  };

  static ProbeNeeds needs(const Request& request);

  SiteProbe(const SiteProbe&) = delete;
  SiteProbe& operator=(const SiteProbe&) = delete;
  virtual ~SiteProbe() = default;

  void emit();
  // The seldom-run part, which goes after all others to keep it out of the instruction cache.
  virtual void emit_out_of_line() = 0;
  // After emit(): makes the call that follows the probe return `bytes` further on.
  void shift_return_address(uint32_t bytes);

 protected:
  using Label = RingCode::Label;

  // Of the registers of needs(), one takes the slot, and another is RingCode's temporary.
  enum class SlotIn : uint8_t { kRecord, kSpare };
  SiteProbe(const ProbeSite& place, uint32_t ring_slots, const Request& request, SlotIn slot_in);

  virtual void emit_recording() = 0;
  // Jumps if the ring has room after all. Keeps the registers that waiting borrows.
  void wait_for_room(Label had_room);
  void pause_if_fatal();

  binary::Assembler& code_;
  const Request request_;
  const uint32_t ring_slots_;
  const binary::Register record_;  // four, as in Record
  const RingRegisters own_;
  const binary::Predicate passes_;  // the site's lanes
  RingCode ring_;

 private:
  [[nodiscard]] binary::Address place_on_stack(int pair) const;

  int32_t stack_offset_;
  uint32_t return_shift_at_ = 0;
};

}  // namespace warpglass::instrument
