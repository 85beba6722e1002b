#include "instrument/calls/site_probe.h"

namespace warpglass::instrument {
namespace {

constexpr binary::Register kReturnAddress{20};

// Long enough for the collector to fetch what the ring holds.
constexpr uint32_t kPauseBeforeFatalNs = 100'000'000;

}  // namespace

ProbeNeeds SiteProbe::needs(const Request& request) {
  return {.groups = {4, 2, 1},
          .predicates = request.second_guard == binary::kTrue ? 2U : 3U,
          .borrowed = operands(kFirstForWaiting, 2 * kPairsForWaiting),
          .stack_bytes = 8 * kPairsForWaiting};
}

SiteProbe::SiteProbe(const ProbeSite& place, uint32_t ring_slots, const Request& request,
                     SlotIn slot_in)
    : code_(place.code),
      request_(request),
      ring_slots_(ring_slots),
      record_(place.groups[0]),
      own_{.ring = place.groups[1],
           .slot = slot_in == SlotIn::kRecord ? record_ + 1 : place.groups[2],
           .temporary = slot_in == SlotIn::kRecord ? place.groups[2] : record_ + 1,
           .leader = place.predicates[0],
           .flag = place.predicates[1]},
      passes_(request.second_guard == binary::kTrue ? request.guard : place.predicates[2]),
      ring_(code_, ring_slots, own_),
      stack_offset_(place.stack_offset) {}

void SiteProbe::emit() {
  using binary::Compare;
  using binary::kZero;
  if (request_.second_guard != binary::kTrue) {
    code_.compare(passes_, kZero, Compare::kEqual, kZero, request_.guard);
    code_.when(passes_).compare(passes_, kZero, Compare::kEqual, kZero, request_.second_guard);
  }
  emit_recording();
  if (!request_.shifts_return) return;
  code_.move(own_.temporary, 0U);
  return_shift_at_ = code_.latest();
  code_.when(passes_).index(kReturnAddress, own_.temporary, 1, kReturnAddress);
}

void SiteProbe::shift_return_address(uint32_t bytes) {
  code_.set_constant(return_shift_at_, bytes);
}

binary::Address SiteProbe::place_on_stack(int pair) const {
  return {binary::kStackPointer, stack_offset_ - 8 * (pair + 1)};
}

void SiteProbe::wait_for_room(Label had_room) {
  const Label without_waiting = code_.new_label();
  const Label waited = code_.new_label();
  const auto restore_and_jump = [&](Label target) {
    for (int pair = kPairsForWaiting; pair-- > 0;) {
      code_.load_local(kFirstForWaiting + 2 * pair, place_on_stack(pair), 2);
    }
    code_.jump(target);
  };
  for (int pair = kPairsForWaiting; pair-- > 0;) {
    code_.store_local(place_on_stack(pair), kFirstForWaiting + 2 * pair, 2);
  }
  ring_.wait_for_room(without_waiting);
  restore_and_jump(waited);
  code_.place(without_waiting);
  restore_and_jump(had_room);
  code_.place(waited);
}

void SiteProbe::pause_if_fatal() {
  if (request_.may_be_fatal) ring_.pause(kPauseBeforeFatalNs, record_ + 2);
}

}  // namespace warpglass::instrument
