#include "instrument/calls/site_probe.h"

#include <bit>
#include <ranges>

#include "instrument/calls/channel_layout.h"
#include "instrument/calls/page_turn.h"

namespace warpglass::instrument {
namespace {

using binary::Compare;
using binary::kZero;
using binary::Register;
using binary::Scope;

constexpr Register kReturnAddress{20};
constexpr int32_t kRecordBytes = sizeof(Record);
constexpr int32_t kWordBytes = sizeof(PageWord);

// Long enough for the collector to fetch the open pages.
constexpr uint32_t kPauseBeforeFatalNs = 200'000'000;

}  // namespace

ProbeNeeds SiteProbe::needs(const Request& request) {
  return {.groups = {4, 2},
          .predicates = request.second_guard == binary::kTrue ? 2U : 3U,
          .borrowed = operands(kFirstForTurning, 2 * kPairsForTurning),
          .stack_bytes = 8 * kPairsForTurning,
          .overlaps_program = !request.shifts_return};
}

SiteProbe::SiteProbe(const ProbeSite& place, const Request& request)
    : code_(place.code),
      request_(request),
      record_(place.groups[0]),
      address_(place.groups[1]),
      flag_(place.predicates[0]),
      leader_(place.predicates[1]),
      passes_(request.second_guard == binary::kTrue ? request.guard : place.predicates[2]),
      stack_offset_(place.stack_offset),
      scoreboards_(place.scoreboards) {}

void SiteProbe::emit() {
  if (is_mostly_silent()) {
    find_unfolded(request_.folding.holder);
    code_.when(flag_).jump(not_folded_);
  } else {
    record_site();
  }
  code_.place(done_);
  if (!request_.shifts_return) return;
  code_.move(record_, 0U);
  return_shift_at_ = code_.latest();
  code_.when(passes_).index(kReturnAddress, record_, 1, kReturnAddress);
}

void SiteProbe::record_site() {
  if (request_.folding.crossed_frames != 0) {
    find_unfolded(request_.folding.crossed_frames);
    code_.when(!flag_).jump(done_);
  }
  if (request_.second_guard != binary::kTrue) {
    code_.compare(passes_, kZero, Compare::kEqual, kZero, request_.guard);
    code_.when(passes_).compare(passes_, kZero, Compare::kEqual, kZero, request_.second_guard);
  }
  if (passes_ != binary::kTrue) {
    code_.any_lane(flag_, passes_);
    code_.when(!flag_).jump(done_);
  }
  code_.place(start_);
  if (request_.folding.callee != 0) {
    count_call();
  } else if (!request_.stamps.empty()) {
    write_with_stamps();
  } else if (request_.kind == ProbeKind::kBrief) {
    write_briefly();
  } else {
    has_registers() ? write_quickly() : write_through_memory();
  }
  code_.place(written_);
  if (request_.is_exit) release_stream_if_last();
  if (request_.may_be_fatal) emit_pause(code_, kPauseBeforeFatalNs, record_, flag_);
}

void SiteProbe::shift_return_address(uint32_t bytes) {
  code_.set_constant(return_shift_at_, bytes);
}

// Sets the flag if any of them is not folded.
void SiteProbe::find_unfolded(uint64_t members) {
  binary::Predicate is_unknown = binary::kTrue;
  for (int half = 0; half < 2; ++half) {
    const auto bits = static_cast<uint32_t>(members >> 32 * half);
    if (bits == 0) continue;
    code_.move(record_ + half, bits);
    code_.when(is_unknown).has_bits_outside(flag_, record_ + half, warp::kFolded + half);
    is_unknown = !flag_;
  }
}

// Only a folded function's call gets into a counter, so this need not ask whether it is one.
void SiteProbe::count_call() {
  const binary::UniformRegister counter = warp::counter(request_.folding.counter);
  code_.move(record_, counter);
  code_.ballot(record_ + 3, passes_);
  code_.add_uniform(counter, counter, 1U);
  code_.add(record_, record_, -(request_.site << warp::kCountBits));
  code_.compare(flag_, record_ + 3, Compare::kNotEqual, counter + 1);
  code_.compare(leader_, record_, Compare::kAtLeast, warp::kMostCounted);
  code_.when(flag_).jump(not_counted_);
  code_.when(leader_).jump(not_counted_);
}

void SiteProbe::begin_count() {
  const binary::UniformRegister counter = warp::counter(request_.folding.counter);
  const binary::Assembler::Label timed = code_.new_label();
  code_.place(not_counted_);
  code_.add_uniform(counter, counter, -1U);
  find_unfolded(request_.folding.callee);
  code_.when(flag_).jump(timed);

  code_.move(address_, warp::kCursor);
  code_.move(address_ + 1, warp::kCursor + 1);
  code_.read_timer(record_);
  // The reader counts all time from a page's turn to the next record as the turn's cost. So an
  // empty counter, which writes nothing, must not turn the page.
  code_.move(record_ + 2, counter);
  code_.compare(flag_, address_, Compare::kEqual, warp::kEnd);
  code_.when(flag_).compare(flag_, record_ + 2, Compare::kNotEqual, kZero);
  code_.when(flag_).jump(turn_);
  write_counter(request_.folding.counter);
  code_.move_uniform(counter, request_.site << warp::kCountBits | 1);
  code_.ballot_uniform(counter + 1, passes_);
  code_.move_uniform(warp::kCursor, address_);
  code_.move_uniform(warp::kLimit, address_);
  code_.jump(done_);

  code_.place(timed);
  write_quickly();
  code_.jump(done_);
}

// Unless it is empty, writes it at the address with the record's time, and moves that on.
void SiteProbe::write_counter(int index) {
  const Register site = record_ + 2;
  const Register lanes = record_ + 3;
  code_.move(lanes, warp::counter(index));
  code_.compare(flag_, lanes, Compare::kNotEqual, kZero);
  code_.add(lanes, lanes, -1U);
  code_.shift_right(site, lanes, warp::kCountBits);
  code_.shift_add(site, lanes, kRepeatsShift, site);
  code_.move(lanes, warp::counter(index) + 1);
  code_.when(flag_).store_global({address_}, record_, 4);
  code_.when(flag_).add(address_, address_, kRecordBytes);
}

// Before any other record, so that the calls count where their lanes were.
void SiteProbe::write_counters() {
  const Register room = record_ + 2;
  code_.move(room, warp::kEnd);
  code_.subtract(room, room, address_);
  code_.compare(flag_, room, Compare::kLess, (warp::kCounters + 1) * kRecordBytes);
  code_.when(flag_).jump(turn_);
  for (int index = 0; index < warp::kCounters; ++index) {
    write_counter(index);
    code_.move_uniform(warp::counter(index), 0U);
  }
  code_.move_uniform(warp::kCursor, address_);
  code_.move_uniform(warp::kLimit, warp::kEnd);
  code_.jump(start_);
}

void SiteProbe::fill_record() {
  code_.await_scoreboards(request_.awaited_scoreboards & scoreboards_);
  code_.read_timer(record_);
  code_.ballot(record_ + 3, passes_);
  code_.move(record_ + 2, request_.site);
}

// To an untraced warp, its page always seems to be full.
void SiteProbe::write_quickly() {
  code_.move(address_, warp::kCursor);
  code_.add_uniform(warp::kCursor, warp::kCursor, kRecordBytes);
  code_.compare(flag_, address_, Compare::kEqual,
                request_.kind == ProbeKind::kCounting ? warp::kLimit : warp::kEnd);
  fill_record();
  code_.when(!flag_).store_global(warp::kCursor, -kRecordBytes, record_, 4);
  code_.when(flag_).jump(page_full_);
}

void SiteProbe::write_briefly() {
  code_.await_scoreboards(request_.awaited_scoreboards & scoreboards_);
  code_.read_timer(record_);
  code_.move(address_, warp::kCursor);
  code_.ballot(record_ + 3, passes_);
  code_.add_uniform(warp::kCursor, warp::kCursor, kWordBytes);
  code_.compare(flag_, address_, Compare::kNotEqual, warp::kEnd);
  code_.compare(flag_, record_ + 1, Compare::kEqual, warp::kLastHighTime, flag_);
  code_.compare(flag_, record_ + 3, Compare::kEqual, warp::kLastLanes, flag_);
  code_.select(record_ + 1, !flag_, record_ + 1, request_.site | kBriefFlag);
  code_.when(flag_).store_global(warp::kCursor, -kWordBytes, record_, 2);
  code_.when(!flag_).jump(not_at_once_);
}

// Where it cannot be brief. An aligned one takes one store, so that no copy has only half of it.
void SiteProbe::write_whole_record() {
  const Register room = address_ + 1;
  code_.place(not_at_once_);
  code_.move(room, warp::kEnd);
  code_.ballot_uniform(warp::kLastLanes, passes_);
  code_.move_uniform(warp::kLastHighTime, record_ + 1);
  code_.add_uniform(warp::kCursor, warp::kCursor, kWordBytes);
  code_.move(record_ + 2, request_.site);
  code_.has_bits_outside(leader_, address_, ~uint32_t{kWordBytes});
  code_.subtract(room, room, address_);
  code_.compare(flag_, room, Compare::kLess, kRecordBytes);
  code_.when(flag_).jump(page_full_);
  code_.when(!leader_).store_global(warp::kCursor, -kRecordBytes, record_, 4);
  code_.when(leader_).store_global(warp::kCursor, -kRecordBytes, record_, 2);
  code_.when(leader_).store_global(warp::kCursor, -kWordBytes, record_ + 2, 2);
  code_.jump(written_);
}

// For the stream's next warp, whose start takes aligned slots.
void SiteProbe::align_cursor() {
  code_.move(record_, warp::kCursor);
  code_.move(record_ + 1, kWaitSite | kBriefFlag);
  code_.has_bits_outside(flag_, record_, ~uint32_t{kWordBytes});
  code_.when(flag_).store_global(warp::kCursor, 0, record_, 2);
  code_.when(flag_).add(record_, record_, kWordBytes);
  code_.move_uniform(warp::kCursor, record_);
}

// Sets the flag if they fit in the page and `also` holds.
void SiteProbe::check_room_for_stamps(binary::Predicate also) {
  const Register room = record_ + 2;
  code_.subtract(room, room, address_);
  code_.compare(flag_, room, Compare::kAtLeast, written_bytes(), also);
}

void SiteProbe::take_stamps(uint32_t slot, binary::Predicate guard) {
  const auto stamps = request_.stamps | std::views::drop((slot - 1) * kStampsInSlot) |
                      std::views::take(kStampsInSlot);
  for (int word = 2; const Stamp& stamp : stamps)
    code_.when(guard).move(record_ + word++, stamp.time);
  for (const Stamp& stamp : stamps) code_.move_uniform(stamp.time, kNoStamp);
}

// Each of the first lanes writes one slot, because a store takes as long for one lane as for all.
void SiteProbe::write_with_stamps() {
  const Register lane = address_ + 1;
  const uint32_t slots = written_bytes() / kRecordBytes;
  code_.ballot(record_ + 3, binary::kTrue);
  code_.move(address_, warp::kCursor);
  code_.move(record_ + 2, warp::kEnd);
  code_.read_special(lane, binary::Special::kLane);
  code_.compare(leader_, record_ + 3, Compare::kEqual, UINT32_MAX);
  for (const Stamp& stamp : request_.stamps) code_.await_scoreboards(1U << stamp.scoreboard);
  code_.read_timer(record_);
  check_room_for_stamps(leader_);
  code_.move(record_ + 2, request_.site);
  code_.when(!flag_).jump(not_at_once_);

  // Each comparison is made a slot ahead, since its result comes late.
  const std::array is_writer{flag_, leader_};
  const auto compare_for = [&](uint32_t slot) {
    code_.compare(is_writer[slot % 2], lane, slot < slots ? Compare::kEqual : Compare::kLess, slot);
  };
  compare_for(1);
  code_.shift_add(address_, lane, std::countr_zero(sizeof(Record)), address_);
  code_.add_uniform(warp::kCursor, warp::kCursor, written_bytes());
  for (uint32_t slot = 1; slot < slots; ++slot) {
    compare_for(slot + 1);
    take_stamps(slot, is_writer[slot % 2]);
  }
  code_.move(address_ + 1, warp::kCursor + 1);
  code_.when(is_writer[slots % 2]).store_global({address_}, record_, 4);
}

// For a warp that has too few lanes here, or too little room. The record is filled already.
void SiteProbe::write_stamps_in_turn() {
  code_.place(not_at_once_);
  code_.move(address_ + 1, warp::kCursor + 1);
  code_.move(record_ + 2, warp::kEnd);
  code_.add_uniform(warp::kCursor, warp::kCursor, written_bytes());
  check_room_for_stamps(binary::kTrue);
  code_.when(!flag_).jump(page_full_);
  code_.move(record_ + 2, request_.site);
  for (uint32_t slot = 0; slot < written_bytes() / kRecordBytes; ++slot) {
    if (slot > 0) take_stamps(slot, binary::kTrue);
    code_.store_global({address_, static_cast<int32_t>(slot * kRecordBytes)}, record_, 4);
  }
  code_.jump(done_);
}

void SiteProbe::write_through_memory() {
  const Register stream = record_;
  load_stream_address();
  code_.compare(flag_, address_ + 1, Compare::kEqual, kZero);
  code_.when(flag_).jump(done_);
  code_.load_global(stream, {address_}, 4, Scope::kSm);
  code_.compare(flag_, stream, Compare::kEqual, stream + 2);
  code_.add(stream + 2, stream, kRecordBytes);
  code_.when(!flag_).store_global({address_}, stream + 2, 1, Scope::kSm);
  code_.move(address_, stream);
  code_.move(address_ + 1, stream + 1);
  fill_record();
  code_.when(!flag_).store_global({address_}, record_, 4);
  code_.when(flag_).jump(page_full_);
}

void SiteProbe::load_stream_address() {
  if (has_registers()) {
    code_.move(address_, warp::kStream);
    code_.move(address_ + 1, warp::kStream + 1);
  } else {
    code_.load_constant(address_, code_.arch().constants.stack_top);
    code_.load_local(address_, {address_, kThreadStreamOffset}, 2);
  }
}

void SiteProbe::release_stream_if_last() {
  const Register live = record_ + 3;
  if (request_.kind == ProbeKind::kBrief) align_cursor();
  load_stream_address();
  const binary::Address in_memory{address_, offsetof(Stream, live_lanes)};
  has_registers() ? code_.move(record_, warp::kLiveLanes)
                  : code_.load_global(record_, in_memory, 1, Scope::kSm);
  code_.subtract(live, record_, record_ + 3);
  code_.compare(flag_, live, Compare::kEqual, kZero);
  // If no lane lives, that register is the 0 for the claims.
  if (has_registers()) {
    code_.move_uniform(warp::kLiveLanes, live);
    for (int word = 0; word < 3; ++word) code_.move(record_ + word, warp::kCursor + word);
    code_.when(flag_).store_global({address_}, record_, 4);
  } else {
    code_.store_global(in_memory, live, 1, Scope::kSm);
    code_.when(flag_).store_global({address_, offsetof(Stream, claims)}, live, 1);
  }
}

void SiteProbe::emit_out_of_line() {
  if (is_mostly_silent()) {
    code_.place(not_folded_);
    record_site();
    code_.jump(done_);
  }
  if (request_.folding.callee != 0) begin_count();
  if (!request_.stamps.empty()) write_stamps_in_turn();
  if (request_.kind == ProbeKind::kBrief) write_whole_record();
  code_.place(page_full_);
  if (has_registers()) {
    code_.move(address_ + 1, warp::kCursor + 1);
    code_.add_uniform(warp::kCursor, warp::kCursor, -written_bytes());
    code_.compare(flag_, address_ + 1, Compare::kEqual, kZero);
    code_.when(flag_).jump(done_);
  }
  if (request_.kind == ProbeKind::kCounting) write_counters();
  code_.place(turn_);
  turn_page();
  code_.jump(start_);
}

// The address has the cursor, and the record the time.
void SiteProbe::turn_page() {
  const auto on_stack = [&](int pair) {
    return binary::Address{binary::kStackPointer, stack_offset_ - 8 * (pair + 1)};
  };
  code_.await_scoreboards(scoreboards_);
  for (int pair = kPairsForTurning; pair-- > 0;) {
    code_.store_local(on_stack(pair), kFirstForTurning + 2 * pair, 2);
  }
  code_.move(kOldCursor, address_);
  load_stream_address();
  emit_page_turn(code_, {address_, record_, leader_, flag_});
  if (has_registers()) code_.load_global(record_, {address_}, 4);
  if (request_.fold_group) {
    code_.bit_and(address_, address_, ~uint32_t{sizeof(StreamTable) - 1});
    code_.load_global(address_, {address_, offsetof(StreamTable, control)}, 2);
    warp::load_folded(code_, address_, address_, *request_.fold_group);
  }
  for (int pair = kPairsForTurning; pair-- > 0;) {
    code_.load_local(kFirstForTurning + 2 * pair, on_stack(pair), 2);
  }
  if (has_registers()) warp::take_page(code_, record_, request_.kind);
  if (request_.kind == ProbeKind::kCounting) code_.move_uniform(warp::kLimit, record_);
}

}  // namespace warpglass::instrument
