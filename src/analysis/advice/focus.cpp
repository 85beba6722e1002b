#include "analysis/advice/focus.h"

#include <numeric>

#include "base/names.h"
#include "profile/timeline/whole_timeline.h"

namespace warpglass::analysis {
namespace {

constexpr size_t kMaxLeadingKernels = 3;
constexpr double kLeadingShare = 0.05;

std::string pattern_for(const std::vector<std::string>& names) {
  constexpr std::string_view kSpecial = R"(.[\()*+?{|^$)";
  std::string pattern;
  for (const std::string& name : names) {
    pattern += pattern.empty() ? "^(" : "|";
    for (const char letter : name) {
      if (kSpecial.find(letter) != std::string_view::npos) pattern += '\\';
      pattern += letter;
    }
  }
  return pattern + ")$";
}

struct MatchedLaunch {
  uint32_t correlation = 0;
  uint32_t kernel = 0;  // its place among the names
  uint64_t ns = 0;
};

// In the order of their calls. The filter takes a name's overloads too.
std::vector<MatchedLaunch> matched_launches(const profile::Profile& profile,
                                            const timeline::Process& process,
                                            const std::vector<std::string>& names) {
  std::vector<MatchedLaunch> launches;
  profile::timeline::visit_stretches(profile, [&](const timeline::Timeline& model) {
    std::map<timeline::NameId, uint32_t> kernels;
    model.visit_launches([&](const timeline::Launch& launch) {
      if (launch.process.file != process.file) return;
      const auto [kernel, is_new] = kernels.try_emplace(launch.kernel.name);
      if (is_new)
        kernel->second =
            std::ranges::find(names, without_signature(model.names[kernel->first])) - names.begin();
      if (kernel->second != names.size())
        launches.push_back(
            {launch.kernel.correlation, kernel->second, launch.kernel.duration_ns()});
    });
  });
  std::ranges::stable_sort(launches, {}, &MatchedLaunch::correlation);
  return launches;
}

uint64_t typical_length(const std::vector<MatchedLaunch>& launches, uint32_t kernel) {
  std::vector<uint64_t> lengths;
  for (const MatchedLaunch& launch : launches) {
    if (launch.kernel == kernel) lengths.push_back(launch.ns);
  }
  std::ranges::sort(lengths, std::greater());
  std::vector<uint64_t> sums(lengths.size());
  std::partial_sum(lengths.begin(), lengths.end(), sums.begin());
  if (sums.empty()) return 0;
  return lengths[std::ranges::lower_bound(sums, sums.back() / 2) - sums.begin()];
}

std::optional<Focus> shortest_stretch(const profile::Profile& profile,
                                      const timeline::Process& process,
                                      const std::vector<std::string>& names) {
  const std::vector<MatchedLaunch> launches = matched_launches(profile, process, names);
  std::vector<uint64_t> typical_ns(names.size());
  for (uint32_t at = 0; at < names.size(); ++at) typical_ns[at] = typical_length(launches, at);
  std::vector<int64_t> latest(names.size(), -1);
  std::optional<Focus> best;
  for (uint32_t at = 0; at < launches.size(); ++at) {
    const auto& [correlation, kernel, ns] = launches[at];
    if (ns > 2 * typical_ns[kernel] || 2 * ns < typical_ns[kernel]) continue;
    latest[kernel] = at;
    const int64_t first = std::ranges::min(latest);
    const auto count = static_cast<uint32_t>(at - first + 1);
    if (first < 0 || count > Focus::kMaxLaunches) continue;
    // The very first launch finds the caches cold.
    if (!best || count < best->launch_count + (best->launch_skip == 0 ? 1 : 0)) {
      best = {pattern_for(names), static_cast<uint32_t>(first), count};
    }
  }
  return best;
}

}  // namespace

std::vector<const timeline::KernelTotal*> leading_kernels(const TimelineSummary& summary,
                                                          const WantedKernels& is_wanted) {
  uint64_t working_ns = 0;
  for (const timeline::KernelTotal& kernel : summary.totals.kernels)
    working_ns += is_delay_kernel(summary.model.names[kernel.name]) ? 0 : kernel.times.total_ns;
  std::vector<const timeline::KernelTotal*> leading;
  for (const timeline::KernelTotal& kernel : summary.totals.kernels) {
    const bool is_small = ratio(kernel.times.total_ns, working_ns) < kLeadingShare;
    if (leading.size() == kMaxLeadingKernels || (is_small && !leading.empty())) break;
    const std::string& name = summary.model.names[kernel.name];
    if (!is_communication_kernel(name) && !is_delay_kernel(name) && is_wanted(name))
      leading.push_back(&kernel);
  }
  return leading;
}

std::vector<Focus> choose_focuses(const Report& report, const WantedKernels& is_wanted) {
  const auto& summary = report.part<TimelineSummary>();
  std::vector<std::string> names;
  std::vector<const timeline::Process*> processes;
  for (const timeline::KernelTotal* kernel : leading_kernels(summary, is_wanted)) {
    std::string name = without_signature(summary.model.names[kernel->name]);
    if (std::ranges::find(names, name) != names.end()) continue;
    names.push_back(std::move(name));
    processes.push_back(kernel->slowest);
  }
  if (names.empty()) return {};
  if (auto together = shortest_stretch(report.profile, *processes[0], names)) return {*together};
  std::vector<Focus> focuses;
  for (size_t at = 0; at < names.size(); ++at) {
    if (auto alone = shortest_stretch(report.profile, *processes[at], {names[at]}))
      focuses.push_back(*alone);
  }
  return focuses;
}

}  // namespace warpglass::analysis
