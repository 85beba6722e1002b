#include "instrument/calls/single_probe.h"

#include "base/site_table.h"
#include "instrument/calls/channel_layout.h"

namespace warpglass::instrument {

void SingleProbe::write(uint32_t site) {
  ring_.locate(own_.ring, own_.slot, site);
  ring_.store(own_.ring, record_);
}

void SingleProbe::emit_recording() {
  using binary::Compare;
  const binary::Register key = record_;
  const binary::Register time = record_ + 2;
  const binary::Register lanes = record_ + 3;
  code_.place(reserve_);
  code_.load_constant(own_.temporary, code_.arch().constants.stack_top);
  code_.read_special(time, binary::Special::kLanesBelow);
  code_.ballot(lanes, passes_);
  code_.load_local(own_.ring, {own_.temporary, kThreadRingOffset}, 2);
  code_.load_local(key, {own_.temporary, kThreadKeyOffset}, 1);
  code_.bit_and(time, time, lanes);
  code_.compare(own_.leader, time, Compare::kEqual, binary::kZero, passes_);
  code_.compare(own_.leader, own_.ring + 1, Compare::kNotEqual, binary::kZero, own_.leader);
  ring_.reserve(1U);
  code_.read_timer(time);
  code_.multiply_add(key, time + 1, 1U << kLapShift, key);
  code_.ballot(lanes, passes_);
  ring_.jump_if_past_limit(past_limit_);

  code_.place(write_);
  write(request_.site);
  pause_if_fatal();
}

void SingleProbe::emit_out_of_line() {
  code_.place(past_limit_);
  wait_for_room(write_);
  // This slot tells when the wait began. The site takes a new one, whose time tells when it ended.
  write(kWaitSite);
  code_.jump(reserve_);
}

}  // namespace warpglass::instrument
