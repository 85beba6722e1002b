#include "analysis/phases/launch_phases.h"

#include <algorithm>

#include "analysis/phases/phase_observer.h"
#include "analysis/phases/phase_report.h"
#include "profile/calls/replay.h"

namespace warpglass::analysis {

class LaunchPhases::Sampler : public PhaseObserver {
 public:
  Sampler(const Report& report, const std::set<uint32_t>& blocks)
      : PhaseObserver(report.profile.code) {
    for (const KernelPhases& kernel : report.part<PhaseReport>().kernels)
      reported_[kernel.kernel->id] = kernel.roles;
    for (const uint32_t block : blocks) samples[block].kept_stays = kKeptStaysOfBlock;
  }

  std::map<uint32_t, WarpSample> samples;  // by block
  std::vector<WarpRole> roles;

 private:
  static constexpr size_t kKeptStaysOfBlock = 1 << 19;

  WarpSample* sample_for(const profile::WarpPlace& place) override {
    const auto found = samples.find(place.block);
    return found == samples.end() ? nullptr : &found->second;
  }

  void on_role(const profile::WarpPlace& place, const RoleKind& kind) override {
    const std::span<const Role> known = reported_[place.kernel];
    const auto role = std::ranges::find(known, kind, &Role::kind);
    if (role != known.end()) roles.push_back({{place.block, place.warp}, role->name});
  }

  std::map<profile::FunctionId, std::span<const Role>> reported_;  // by kernel
};

LaunchPhases::LaunchPhases(const Report& report, const profile::LaunchExtent& launch,
                           const std::set<uint32_t>& blocks) {
  if (!report.profile.code.has_phases()) return;
  Sampler sampler(report, blocks);
  profile::ThreadObserver* const observer = &sampler;
  profile::replay_launch(report.profile, launch, {&observer, 1});
  roles_ = std::move(sampler.roles);
  std::ranges::sort(roles_, {}, &WarpRole::block_and_warp);
  for (const auto& [block, sample] : sampler.samples)
    sample.add_handoffs(report.profile.code, handoffs_);
}

std::string_view LaunchPhases::role_of(uint32_t block, uint32_t warp) const {
  const auto found =
      std::ranges::equal_range(roles_, std::pair(block, warp), {}, &WarpRole::block_and_warp);
  return found.empty() ? "" : found.front().role;
}

}  // namespace warpglass::analysis
