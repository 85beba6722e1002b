#include "profile/calls/block_schedule.h"

#include <algorithm>
#include <cstddef>

namespace warpglass::profile {

void Wave::merge(const Wave& other) {
  last_number = std::max(last_number, other.last_number);
  blocks += other.blocks;
  first_start_ns = std::min(first_start_ns, other.first_start_ns);
  last_start_ns = std::max(last_start_ns, other.last_start_ns);
  last_end_ns = std::max(last_end_ns, other.last_end_ns);
}

Wave& BlockSchedule::wave_for(uint32_t number) {
  while (waves_.empty() || waves_.back().last_number < number) {
    const uint32_t next = waves_.empty() ? 1 : waves_.back().last_number + 1;
    waves_.push_back({.number = next, .last_number = next});
    if (waves_.size() > kLeadingWaves + 1 + kTrailingWaves) {
      waves_[kLeadingWaves].merge(waves_[kLeadingWaves + 1]);
      waves_.erase(waves_.begin() + kLeadingWaves + 1);
    }
  }
  return *std::ranges::lower_bound(waves_, number, {}, &Wave::last_number);
}

void BlockSchedule::warp_started(uint32_t sm, uint32_t block, uint64_t time_ns) {
  ++blocks_[block].warps_seen;
  hold(sms_[sm], {time_ns, Step::kStart, block});
}

void BlockSchedule::warp_ended(uint32_t sm, uint32_t block, uint64_t start_ns, uint64_t time_ns) {
  hold(sms_[sm], {time_ns, time_ns > start_ns ? Step::kEnd : Step::kEndAtOwnStart, block});
}

void BlockSchedule::hold(Sm& sm, Mark mark) {
  sm.held.push_back(mark);
  if (sm.held.size() == kMostHeld) release_oldest(sm, kMostHeld / 2);
}

void BlockSchedule::finish() {
  for (auto& [number, sm] : sms_) release_oldest(sm, sm.held.size());
}

void BlockSchedule::release_oldest(Sm& sm, size_t count) {
  const auto end = sm.held.begin() + static_cast<std::ptrdiff_t>(count);
  std::nth_element(sm.held.begin(), end, sm.held.end());
  std::sort(sm.held.begin(), end);
  std::for_each(sm.held.begin(), end, [&](const Mark& mark) {
    mark.step == Step::kStart ? start_warp(sm, mark) : end_warp(sm, mark);
  });
  sm.held.erase(sm.held.begin(), end);
}

void BlockSchedule::start_warp(Sm& sm, const Mark& mark) {
  Block& block = blocks_[mark.block];
  if (block.wave != 0) return;
  // In warps, since a block can start on what the finished warps of several others have freed. A
  // warp whose page has not arrived yet is left out, or it would seem to stay until it does.
  sm.resident_warps += block.warps_resident = block.warps_seen;
  sm.capacity = std::max<uint64_t>({sm.capacity, sm.resident_warps / warps_in_block_, 1});
  const auto wave = static_cast<uint32_t>(1 + sm.started++ / sm.capacity);
  block.wave = wave;
  wave_for(wave).merge({wave, wave, 1, mark.time_ns, mark.time_ns, mark.time_ns});
}

void BlockSchedule::end_warp(Sm& sm, const Mark& mark) {
  sm.last_exit_ns = std::max(sm.last_exit_ns, mark.time_ns);
  const auto found = blocks_.find(mark.block);
  if (found == blocks_.end() || found->second.wave == 0) return;
  Block& block = found->second;
  Wave& wave = wave_for(block.wave);
  wave.last_end_ns = std::max(wave.last_end_ns, mark.time_ns);
  if (block.warps_ended < block.warps_resident && sm.resident_warps != 0) --sm.resident_warps;
  if (++block.warps_ended == warps_in_block_) blocks_.erase(found);
}

double BlockSchedule::mean_idle_ns(uint32_t sm_count, uint64_t start_ns, uint64_t end_ns) const {
  const size_t all_sms = std::max<size_t>({sm_count, sms_.size(), 1});
  double idle_ns =
      static_cast<double>(all_sms - sms_.size()) * static_cast<double>(end_ns - start_ns);
  for (const auto& [number, sm] : sms_) {
    idle_ns += static_cast<double>(end_ns - std::clamp(sm.last_exit_ns, start_ns, end_ns));
  }
  return idle_ns / static_cast<double>(all_sms);
}

}  // namespace warpglass::profile
