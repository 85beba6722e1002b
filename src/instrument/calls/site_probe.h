#pragma once

#include "instrument/calls/folding.h"
#include "instrument/calls/warp_registers.h"
#include "instrument/patching/needs.h"

namespace warpglass::instrument {

// The code that records one site. All active lanes store the same record, which spares it choosing
// one of them.
class SiteProbe {
 public:
  struct Request {
    uint32_t site = 0;
    ProbeKind kind = ProbeKind::kPlain;
    std::optional<uint32_t> fold_group;
    SiteFolding folding;
    // The site's lanes are the active ones in which both hold.
    binary::Predicate guard = binary::kTrue;
    binary::Predicate second_guard = binary::kTrue;
    unsigned awaited_scoreboards = 0;  // the instruction's own: that wait is its function's time
    bool is_exit = false;
    bool may_be_fatal = false;   // the kernel may be killed next, and its unread records with it
    bool shifts_return = false;  // see shift_return_address
    std::vector<Stamp> stamps;   // to write after the record; only for a quick probe
  };

  static ProbeNeeds needs(const Request& request);

  SiteProbe(const ProbeSite& place, const Request& request);

  void emit();
  // The seldom-run part, which goes after all others to keep it out of the instruction cache.
  void emit_out_of_line();
  // After emit(): makes the call that follows the probe return `bytes` further on.
  void shift_return_address(uint32_t bytes);

 private:
  [[nodiscard]] bool has_registers() const { return request_.kind != ProbeKind::kPlain; }
  // If its function is hot, it will be folded, so the record is the seldom-run part.
  [[nodiscard]] bool is_mostly_silent() const { return request_.folding.holder != 0; }
  [[nodiscard]] uint32_t written_bytes() const {
    return (1 + slots_of_stamps(request_.stamps.size())) * sizeof(Record);
  }
  void record_site();
  void find_unfolded(uint64_t members);
  void count_call();
  void begin_count();
  void write_counter(int index);
  void write_counters();
  void turn_page();
  void write_quickly();
  void write_briefly();
  void write_whole_record();
  void align_cursor();
  void check_room_for_stamps(binary::Predicate also);
  void take_stamps(uint32_t slot, binary::Predicate guard);
  void write_with_stamps();
  void write_stamps_in_turn();
  void write_through_memory();
  void fill_record();
  void load_stream_address();
  void release_stream_if_last();

  binary::Assembler& code_;
  const Request request_;
  const binary::Register record_;   // four, as in Record
  const binary::Register address_;  // two
  const binary::Predicate flag_;
  const binary::Predicate leader_;
  const binary::Predicate passes_;  // the site's lanes
  const int32_t stack_offset_;
  const unsigned scoreboards_;
  const binary::Assembler::Label start_ = code_.new_label();
  const binary::Assembler::Label written_ = code_.new_label();
  const binary::Assembler::Label page_full_ = code_.new_label();
  const binary::Assembler::Label not_folded_ = code_.new_label();
  const binary::Assembler::Label not_counted_ = code_.new_label();
  const binary::Assembler::Label not_at_once_ = code_.new_label();
  const binary::Assembler::Label turn_ = code_.new_label();
  const binary::Assembler::Label done_ = code_.new_label();
  uint32_t return_shift_at_ = 0;
};

}  // namespace warpglass::instrument
