#pragma once

#include "instrument/calls/site_probe.h"

namespace warpglass::instrument {

// Reserves a slot for each record, and so waits for the L2 cache each time. It needs no analysis.
class SingleProbe : public SiteProbe {
 public:
  SingleProbe(const ProbeSite& place, uint32_t ring_slots, const Request& request)
      : SiteProbe(place, ring_slots, request, SlotIn::kRecord) {}

  void emit_out_of_line() override;

 private:
  void emit_recording() override;
  void write(uint32_t site);

  Label reserve_ = code_.new_label();
  Label past_limit_ = code_.new_label();
  Label write_ = code_.new_label();
};

}  // namespace warpglass::instrument
