#pragma once

#include "instrument/calls/site_probe.h"

namespace warpglass::instrument {

// The uniform registers in which a warp holds its records. The compiler takes the lowest first.
namespace batch {
// Odd, so that a loop's calls and returns take turns in paying for the write.
constexpr uint32_t kSize = 7;
constexpr uint32_t kMostHeld = kSize - 1;
constexpr uint32_t kWordsHeld = 3;  // bits 32 to 39 of the time << 24 | site, time, lanes
constexpr uint32_t kRegisters = 4 + kMostHeld * kWordsHeld;

constexpr binary::UniformRegister kRing{63 - kRegisters};  // two; the second is 0 if not traced
constexpr binary::UniformRegister kKey = kRing + 2;
constexpr binary::UniformRegister kRoom = kRing + 3;  // how many more it can hold
constexpr binary::UniformRegister kNewest = kRing + 4;
}  // namespace batch

// Holds a warp's records in uniform registers, and reserves slots only for a whole batch. All
// probes that the warp can reach must be of this kind, and its code must leave those registers
// alone.
class BatchProbe : public SiteProbe {
 public:
  BatchProbe(const ProbeSite& place, uint32_t ring_slots, const Request& request)
      : SiteProbe(place, ring_slots, request, SlotIn::kSpare) {}

  void emit_out_of_line() override;

 private:
  void emit_recording() override;
  void hold();
  void reserve_batch();
  void fetch_held(uint32_t age);
  void take_lap();
  void complete_record(binary::Register key);
  void write_full_batch();
  void write_any_batch();
  void load_ring();

  Label start_ = code_.new_label();
  Label full_ = code_.new_label();
  Label past_limit_ = code_.new_label();
  Label write_any_ = code_.new_label();
  Label done_ = code_.new_label();
};

}  // namespace warpglass::instrument
