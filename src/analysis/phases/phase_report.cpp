#include "analysis/phases/phase_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/numbers.h"
#include "analysis/phases/phase_observer.h"
#include "base/names.h"

namespace warpglass::analysis {
namespace {

using profile::kNoCallSite;

// Keeps the stays on the first SMs of each kernel's first launches.
class SmSampler : public PhaseObserver {
 public:
  using PhaseObserver::PhaseObserver;

  void add_samples_to_sums(const profile::Profile& profile) {
    for (const auto& [kernel, launches] : samples_) {
      for (const auto& [launch, sms] : launches) {
        for (const auto& [sm, sample] : sms) {
          // Blocks that were not traced may have kept the SM's tensor cores busy.
          if (profile.block_sampling() == 1) sample.add_exposure(kernels[kernel]);
          sample.add_enders(profile.code, kernels[kernel]);
        }
      }
    }
  }

 private:
  static constexpr size_t kLaunches = 8;
  static constexpr size_t kSms = 4;
  using BySm = std::map<uint32_t, WarpSample>;

  WarpSample* sample_for(const profile::WarpPlace& place) override {
    auto& launches = samples_[place.kernel];
    const std::array launch{place.process, place.context, place.launch};
    if (!launches.contains(launch) && launches.size() == kLaunches) return nullptr;
    BySm& sms = launches[launch];
    return sms.contains(place.sm) || sms.size() < kSms ? &sms[place.sm] : nullptr;
  }

  std::map<profile::FunctionId, std::map<std::array<uint32_t, 3>, BySm>> samples_;
};

std::string path_of(const profile::Code& code, PhaseId phase) {
  const profile::CallSite& site = code.call_site(phase);
  const std::string& name = code.function(site.inlined).name;
  return site.within == kNoCallSite ? name : path_of(code, site.within) + " / " + name;
}

// Several roles may do the same, such as two that load.
std::vector<std::string> distinct_names(const std::vector<RoleSum>& roles) {
  std::vector<std::string> names;
  names.reserve(roles.size());
  for (const RoleSum& role : roles) {
    const auto earlier = std::ranges::count_if(roles, [&](const RoleSum& other) {
      return other.kind.name == role.kind.name && other.kind.main_loop < role.kind.main_loop;
    });
    names.push_back(earlier == 0 ? std::string(role.kind.name)
                                 : fmt::format("{} {}", role.kind.name, earlier + 1));
  }
  return names;
}

std::vector<LoopRow> loop_rows(const profile::Code& code, const RoleSum& role) {
  std::map<PhaseId, LoopRow> loops;
  for (const auto& [phase, sum] : role.phases) {
    for (PhaseId loop = phase; (loop = group_around(code, loop, PhaseKind::kLoop)) != kNoCallSite;)
      loops[loop].warp_ns += sum.warp_ns;
  }
  for (const auto& [loop, sum] : role.iterations) {
    if (loop != kNoCallSite) loops[loop].iterations = sum;
  }
  std::vector<LoopRow> rows;
  rows.reserve(loops.size());
  for (const auto& [id, loop] : loops) {
    rows.push_back({id, &code.call_site(id), path_of(code, id), loop.warp_ns,
                    ratio(loop.warp_ns, role.warp_ns).value_or(0), loop.iterations});
  }
  return rows;
}

KernelPhases kernel_phases(const profile::Code& code, const KernelAnalysis& kernel,
                           const KernelPhaseSums& sums) {
  KernelPhases result{.kernel = &kernel, .probe_ns = sums.probe_ns};
  const std::vector<std::string> names = distinct_names(sums.roles);
  std::multimap<std::pair<bool, uint64_t>, Role, std::greater<>> ranked;
  for (const RoleSum& sum : sums.roles) {
    Role role{names[ranked.size()], sum.kind, sum.warps, sum.warp_ns, {}, loop_rows(code, sum)};
    if (sum.multiplies) result.multiplying_share = ratio(sums.multiplying_ns, sums.sampled_ns);
    for (const auto& [id, phase] : sum.phases) {
      const profile::CallSite& site = code.call_site(id);
      PhaseRow row{id,
                   &site,
                   path_of(code, id),
                   demangle(site.phase->function),
                   phase,
                   ratio(phase.warp_ns, sum.warp_ns).value_or(0)};
      if (phase.running_ns > 0) row.running_share = ratio(phase.running_ns, sum.warp_ns);
      if (sum.multiplies && sums.sampled_ns != 0)
        row.exposed_share = phase.exposed_ns / static_cast<double>(sums.sampled_ns);
      const auto most = std::ranges::max_element(phase.ended_by_ns, {},
                                                 [](const auto& each) { return each.second; });
      if (most != phase.ended_by_ns.end()) row.ended_by = names[most->first];
      role.phases.push_back(std::move(row));
    }
    ranked.emplace(std::pair(sum.multiplies, sum.warp_ns), std::move(role));
  }
  for (auto& [rank, role] : ranked) result.roles.push_back(std::move(role));
  return result;
}

}  // namespace

PhaseReport::PhaseReport(const Report& report) {
  const profile::Code& code = report.profile.code;
  if (!code.has_phases()) return;
  SmSampler sampler(code);
  report.replay(sampler);
  if (sampler.have_all_ended()) sampler.add_samples_to_sums(report.profile);
  for (const KernelAnalysis& kernel : report.kernels()) {
    const auto found = sampler.kernels.find(kernel.id);
    if (found == sampler.kernels.end()) continue;
    kernels.push_back(kernel_phases(code, kernel, found->second));
    // A warp that waits for room in the buffer makes the others wait too.
    if (report.trace().losses.buffer_waits == 0 && kernel.totals->incomplete_launches == 0)
      std::ranges::move(find_phase_findings(code, kernels.back()), std::back_inserter(findings));
  }
}

std::vector<Finding> PhaseReport::in_place_of(const std::vector<Finding>& of_trace) const {
  std::vector<Finding> all = findings;
  std::ranges::copy_if(of_trace, std::back_inserter(all), [&](const Finding& other) {
    return other.kind != "tail" || std::ranges::none_of(findings, [&](const Finding& own) {
             return own.kind == kUnevenTiles && own.kernel == other.kernel;
           });
  });
  return all;
}

}  // namespace warpglass::analysis
