#include "instrument/calls/page_turn.h"

#include "base/site_table.h"
#include "instrument/calls/channel_layout.h"

namespace warpglass::instrument {
namespace {

using binary::Assembler;
using binary::Compare;
using binary::kZero;
using binary::Register;
using binary::Scope;

constexpr Register kGrant = kFirstForTurning;  // four, as in Grant
constexpr Register kGrantedTicket = kGrant + 2;
constexpr Register kGrantedBytes = kGrant + 3;
constexpr Register kOpened = kGrant;        // then four, as in Stream
constexpr Register kHostSide = kGrant + 4;  // a pair
constexpr Register kEntry = kGrant + 6;     // a pair: the Ticket's address, less kTickets
constexpr Register kTicket = kGrant + 8;

constexpr int32_t kTickets = sizeof(HostSide);

// Each question to the host crosses the bus that the records must cross too, so they get rarer.
constexpr uint32_t kFirstPauseNs = 1 << 14;
constexpr uint32_t kLongestPauseNs = 1 << 20;

class PageTurn {
 public:
  PageTurn(Assembler& code, const TurnRegisters& own) : code_(code), own_(own) {}

  void emit() {
    const Assembler::Label ask = code_.new_label();
    const Assembler::Label granted = code_.new_label();
    const Assembler::Label open = code_.new_label();
    choose_leader();
    draw_ticket();
    code_.move(pause_, kZero);

    code_.place(ask);
    read_grant();
    code_.compare(own_.flag, kGrantedTicket, Compare::kEqual, kTicket, own_.leader);
    code_.when(!own_.flag)
        .compare(own_.flag, kGrantedBytes, Compare::kAtLeast, Grant::kForAnyTicket, own_.leader);
    jump_if_any(code_, own_.flag, granted);
    wait();
    code_.jump(ask);

    code_.place(granted);
    code_.bit_and(spare_, kGrantedBytes, Grant::kSendFirst);
    code_.compare(own_.flag, spare_, Compare::kEqual, kZero, own_.leader);
    jump_if_any(code_, own_.flag, open);
    send_page();
    code_.place(open);
    open_page();
  }

 private:
  Assembler& leader() { return code_.when(own_.leader); }

  void choose_leader() {
    code_.read_special(spare_, binary::Special::kLanesBelow);
    code_.ballot(pause_, binary::kTrue);
    code_.bit_and(spare_, spare_, pause_);
    code_.compare(own_.leader, spare_, Compare::kEqual, kZero);
  }

  void draw_ticket() {
    code_.bit_and(kEntry, own_.stream, ~uint32_t{sizeof(StreamTable) - 1});
    code_.move(kEntry + 1, own_.stream + 1);
    code_.move(kTicket, 1U);
    leader().atomic_add(kTicket, {kEntry, offsetof(StreamTable, next_ticket)}, kTicket, 1);
    leader().load_global(kHostSide, {kEntry, offsetof(StreamTable, host_side)}, 2);
    leader().load_global(spare_, {kEntry, offsetof(StreamTable, ticket_mask)}, 1);
    code_.bit_and(spare_, spare_, kTicket);
    code_.index(kEntry, spare_, sizeof(Ticket), kHostSide);
  }

  void read_grant() { leader().load_global(kGrant, {kEntry, kTickets}, 4, Scope::kSystem); }

  void wait() {
    leader().store_global({kHostSide, offsetof(HostSide, wanted_ticket)}, kTicket, 1,
                          Scope::kSystem);
    code_.compare(own_.flag, pause_, Compare::kLess, kLongestPauseNs / 2);
    code_.when(own_.flag).shift_add(pause_, pause_, 2, kFirstPauseNs);
    emit_pause(code_, pause_, kGrant, own_.flag);
  }

  void send_page() {
    constexpr Register kOne = kGrantedTicket;
    constexpr Register kEnd = kGrantedBytes;
    const Assembler::Label next = code_.new_label();
    leader().store_global({own_.stream, offsetof(Stream, scratch)}, own_.record, 2);
    code_.bit_and(kGrantedBytes, kGrantedBytes, Grant::kBytesMask);
    code_.multiply_add(spare_, kTicket, kGrantedBytes, kZero);
    code_.bit_and(spare_, spare_, kMailboxBytes - 1);
    code_.index(kHostSide, spare_, 1, kHostSide);
    code_.add(kEnd, kGrant, kGrantedBytes);
    code_.move(kOne, 1U);

    code_.place(next);
    leader().load_global(own_.record, {kGrant}, 4);
    leader().store_global({kHostSide, offsetof(HostSide, mailbox)}, own_.record, 4, Scope::kSystem);
    code_.add(kGrant, kGrant, uint32_t{sizeof(Record)});
    code_.index(kHostSide, kOne, sizeof(Record), kHostSide);
    code_.compare(own_.flag, kGrant, Compare::kNotEqual, kEnd, own_.leader);
    jump_if_any(code_, own_.flag, next);

    code_.fence(Scope::kSystem);
    read_grant();
    leader().load_global(own_.record, {own_.stream, offsetof(Stream, scratch)}, 2);
    code_.move(pause_, kFirstPauseNs);
  }

  // All active lanes share the work. The leader has the start, so its record comes after that.
  void clear_page() {
    constexpr Register kNext = kHostSide;  // a pair
    constexpr Register kStep = kOpened + 3;
    const Assembler::Label again = code_.new_label();
    code_.load_global(kOpened, {own_.stream}, 4);
    code_.read_special(spare_, binary::Special::kLanesBelow);
    code_.ballot(kStep, binary::kTrue);
    code_.bit_and(spare_, spare_, kStep);
    code_.count_bits(spare_, spare_);
    code_.count_bits(kStep, kStep);
    code_.index(kNext, spare_, kSmallestPageBytes, kOpened);
    code_.place(again);
    code_.subtract(spare_, kOpened + 2, kNext);
    code_.compare_signed(own_.flag, spare_, Compare::kGreater, kZero);
    for (uint32_t offset = 0; offset < kSmallestPageBytes; offset += sizeof(Record))
      code_.when(own_.flag).store_global({kNext, static_cast<int32_t>(offset - sizeof(Record))},
                                         kZero, 4);
    code_.multiply_add(kNext, kStep, kSmallestPageBytes, kNext);
    jump_if_any(code_, own_.flag, again);
  }

  // The page's first record tells when the turn began, and has lanes only if the warp had to wait.
  void open_page() {
    const Assembler::Label cleared = code_.new_label();
    code_.bit_and(spare_, kGrantedBytes, Grant::kClearFirst);
    code_.bit_and(kGrantedBytes, kGrantedBytes, Grant::kBytesMask);
    code_.add(kGrantedBytes, kGrantedBytes, -uint32_t{sizeof(Record)});
    code_.add(kOpened + 2, kGrant, kGrantedBytes);
    code_.add(kOpened, kGrant, uint32_t{sizeof(Record)});
    code_.move(kOpened + 3, 1U);
    leader().store_global({own_.stream}, kOpened, 4);
    code_.compare(own_.flag, spare_, Compare::kEqual, kZero, own_.leader);
    jump_if_any(code_, own_.flag, cleared);
    clear_page();
    code_.place(cleared);
    code_.move(own_.record + 2, kWaitSite);
    code_.compare(own_.flag, pause_, Compare::kNotEqual, kZero);
    code_.ballot(own_.record + 3, own_.flag);
    leader().store_global({kOpened, -int32_t{sizeof(Record)}}, own_.record, 4);

    const Register receipt = own_.record;
    code_.read_timer(receipt);
    code_.move(receipt + 2, kTicket);
    code_.shift_add(kOldCursor, kOldCursor, 16, kZero);
    code_.select_bits(receipt + 3, 0xffff, own_.stream, kOldCursor);
    code_.fence(Scope::kGpu);
    leader().store_global({kEntry, kTickets + offsetof(Ticket, receipt)}, receipt, 4,
                          Scope::kSystem);
  }

  Assembler& code_;
  const TurnRegisters own_;
  const Register spare_ = own_.record + 2;
  const Register pause_ = own_.record + 3;  // the same in all lanes
};

}  // namespace

void emit_page_turn(Assembler& code, const TurnRegisters& own) { PageTurn(code, own).emit(); }

void emit_pause(Assembler& code, binary::Value nanoseconds, Register clock,
                binary::Predicate flag) {
  const Register start = clock + 2;
  const Assembler::Label again = code.new_label();
  code.read_timer(start);
  code.place(again);
  code.idle(60);
  code.read_timer(clock);
  code.subtract(clock, clock, start);
  code.compare(flag, clock, Compare::kLess, nanoseconds);
  jump_if_any(code, flag, again);
}

void jump_if_any(Assembler& code, binary::Predicate flag, Assembler::Label target) {
  code.any_lane(flag, flag);
  code.when(flag).jump(target);
}

}  // namespace warpglass::instrument
