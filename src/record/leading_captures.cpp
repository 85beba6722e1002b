#include "record/leading_captures.h"

#include <fmt/format.h>

#include <set>

#include "analysis/wording.h"
#include "base/names.h"
#include "profile/timeline/whole_timeline.h"

namespace warpglass::record {
namespace {

// Advice on a launch is taken to hold for its kernel, so launches like it must have this much of
// the kernel's time.
constexpr double kLeastLikeShare = 0.15;

bool is_alike(uint64_t one_ns, uint64_t other_ns) {
  constexpr uint64_t kSlackNs = 10'000;
  return std::max(one_ns, other_ns) <= 2 * std::min(one_ns, other_ns) + kSlackNs;
}

LeadingCapture best_for(const analysis::Report& report,
                        const analysis::timeline::KernelTotal& kernel,
                        const std::vector<FoundCapture>& captures) {
  LeadingCapture best{.kernel = report.part<analysis::TimelineSummary>().model.names[kernel.name]};
  std::vector<uint64_t> lengths;
  profile::timeline::visit_stretches(
      report.profile, [&](const analysis::timeline::Timeline& model) {
        model.visit_launches([&](const analysis::timeline::Launch& launch) {
          if (model.names[launch.kernel.name] == best.kernel)
            lengths.push_back(launch.kernel.duration_ns());
        });
      });
  best.longest_ns = kernel.times.max_ns;
  best.capture.launch.symbol = best.kernel;
  best.capture.refusal =
      "no launch of it was captured. It may run in a conditional graph node or on another host, be "
      "launched by a kernel, or have run only while the time for capturing was used up. A "
      "recording that "
      "begins in a running program also misses each kernel's first launch, and graphs made earlier";
  double best_share = -2;
  for (const FoundCapture& found : captures) {
    if (demangle(found.capture.launch.symbol) != best.kernel) continue;
    uint64_t alike_ns = 0;
    for (const uint64_t ns : lengths) alike_ns += is_alike(ns, found.capture.duration_ns) ? ns : 0;
    const double share = !found.capture.refusal.empty() ? -1
                         : found.capture.duration_ns == 0
                             ? kLeastLikeShare
                             : analysis::ratio(alike_ns, kernel.times.total_ns).value_or(1);
    if (share <= best_share) continue;
    best_share = share;
    static_cast<FoundCapture&>(best) = found;
  }
  if (best_share >= 0 && best_share < kLeastLikeShare &&
      !best.capture.process.selection.counts_launches()) {
    best.capture.refusal = fmt::format(
        "the launch that was captured took {}, and those like it have only {} of the kernel's "
        "time. "
        "Choose one with --launch-skip",
        analysis::duration_text(best.capture.duration_ns), analysis::percent_text(best_share));
  }
  if (!best.capture.refusal.empty()) best.path.clear();
  return best;
}

}  // namespace

std::vector<LeadingCapture> captures_of_leaders(const analysis::Report& timeline,
                                                const analysis::WantedKernels& is_wanted,
                                                const std::vector<FoundCapture>& captures) {
  const auto& summary = timeline.part<analysis::TimelineSummary>();
  std::vector<LeadingCapture> leading;
  for (const auto* kernel : analysis::leading_kernels(summary, is_wanted))
    leading.push_back(best_for(timeline, *kernel, captures));
  return leading;
}

analysis::WantedKernels wanted_kernels(const format::Selection& selection,
                                       const std::vector<FoundCapture>& captures) {
  std::set<std::string> captured;
  for (const FoundCapture& found : captures) captured.insert(demangle(found.capture.launch.symbol));
  return [filter = format::KernelFilter(selection.kernel, selection.exclude), captured,
          counts = selection.counts_launches()](const std::string& name) {
    return filter.selects(name) && (!counts || captured.contains(name));
  };
}

}  // namespace warpglass::record
