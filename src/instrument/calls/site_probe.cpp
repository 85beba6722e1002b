#include "instrument/calls/site_probe.h"

#include "instrument/calls/channel_layout.h"
#include "instrument/calls/page_turn.h"

namespace warpglass::instrument {
namespace {

using binary::Compare;
using binary::kZero;
using binary::Register;
using binary::Scope;

constexpr Register kReturnAddress{20};
constexpr uint32_t kRecordBytes = sizeof(Record);

// Long enough for the collector to fetch the open pages.
constexpr uint32_t kPauseBeforeFatalNs = 200'000'000;

}  // namespace

void quick::take_page(binary::Assembler& code, Register stream) {
  for (int word = 0; word < 3; ++word) code.move_uniform(kCursor + word, stream + word);
}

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
  if (request_.second_guard != binary::kTrue) {
    code_.compare(passes_, kZero, Compare::kEqual, kZero, request_.guard);
    code_.when(passes_).compare(passes_, kZero, Compare::kEqual, kZero, request_.second_guard);
  }
  if (passes_ != binary::kTrue) {
    code_.any_lane(flag_, passes_);
    code_.when(!flag_).jump(done_);
  }
  code_.place(start_);
  request_.is_quick ? write_quickly() : write_through_memory();
  if (request_.is_exit) release_stream_if_last();
  if (request_.may_be_fatal) emit_pause(code_, kPauseBeforeFatalNs, record_, flag_);
  code_.place(done_);
  if (!request_.shifts_return) return;
  code_.move(record_, 0U);
  return_shift_at_ = code_.latest();
  code_.when(passes_).index(kReturnAddress, record_, 1, kReturnAddress);
}

void SiteProbe::shift_return_address(uint32_t bytes) {
  code_.set_constant(return_shift_at_, bytes);
}

void SiteProbe::fill_record() {
  code_.await_scoreboards(request_.awaited_scoreboards & scoreboards_);
  code_.read_timer(record_);
  code_.ballot(record_ + 3, passes_);
  code_.move(record_ + 2, request_.site);
}

// To an untraced warp, its page always seems to be full.
void SiteProbe::write_quickly() {
  code_.move(address_, quick::kCursor);
  code_.move(address_ + 1, quick::kCursor + 1);
  code_.add_uniform(quick::kCursor, quick::kCursor, kRecordBytes);
  code_.compare(flag_, address_, Compare::kEqual, quick::kEnd);
  fill_record();
  code_.when(!flag_).store_global({address_}, record_, 4);
  code_.when(flag_).jump(page_full_);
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
  if (request_.is_quick) {
    code_.move(address_, quick::kStream);
    code_.move(address_ + 1, quick::kStream + 1);
  } else {
    code_.load_constant(address_, code_.arch().constants.stack_top);
    code_.load_local(address_, {address_, kThreadStreamOffset}, 2);
  }
}

void SiteProbe::release_stream_if_last() {
  const Register live = record_ + 3;
  load_stream_address();
  const binary::Address in_memory{address_, offsetof(Stream, live_lanes)};
  request_.is_quick ? code_.move(record_, quick::kLiveLanes)
                    : code_.load_global(record_, in_memory, 1, Scope::kSm);
  code_.subtract(live, record_, record_ + 3);
  code_.compare(flag_, live, Compare::kEqual, kZero);
  // If no lane lives, that register is the 0 for the claims.
  if (request_.is_quick) {
    code_.move_uniform(quick::kLiveLanes, live);
    for (int word = 0; word < 3; ++word) code_.move(record_ + word, quick::kCursor + word);
    code_.when(flag_).store_global({address_}, record_, 4);
  } else {
    code_.store_global(in_memory, live, 1, Scope::kSm);
    code_.when(flag_).store_global({address_, offsetof(Stream, claims)}, live, 1);
  }
}

void SiteProbe::emit_out_of_line() {
  const auto on_stack = [&](int pair) {
    return binary::Address{binary::kStackPointer, stack_offset_ - 8 * (pair + 1)};
  };
  code_.place(page_full_);
  if (request_.is_quick) {
    code_.add_uniform(quick::kCursor, quick::kCursor, -kRecordBytes);
    code_.compare(flag_, address_ + 1, Compare::kEqual, kZero);
    code_.when(flag_).jump(done_);
  }
  code_.await_scoreboards(scoreboards_);
  for (int pair = kPairsForTurning; pair-- > 0;) {
    code_.store_local(on_stack(pair), kFirstForTurning + 2 * pair, 2);
  }
  code_.move(kOldCursor, address_);
  load_stream_address();
  emit_page_turn(code_, {address_, record_, leader_, flag_});
  if (request_.is_quick) code_.load_global(record_, {address_}, 4);
  for (int pair = kPairsForTurning; pair-- > 0;) {
    code_.load_local(kFirstForTurning + 2 * pair, on_stack(pair), 2);
  }
  if (request_.is_quick) quick::take_page(code_, record_);
  code_.jump(start_);
}

}  // namespace warpglass::instrument
