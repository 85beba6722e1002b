#include "analysis/chosen_launches.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/job/job_sums.h"
#include "analysis/kernel_labels.h"
#include "analysis/report.h"
#include "analysis/wording.h"
#include "base/error.h"
#include "profile/counters/sm_counts.h"
#include "profile/narrowing.h"
#include "profile/probes/probe_results.h"

namespace warpglass::analysis {
namespace {

using profile::LaunchId;

// In the forms that --launch takes: "1-4, 7", or "0/1/1-4, 1/1/2" if the contexts differ.
std::string launch_list(std::vector<LaunchId> ids) {
  constexpr size_t kMostRuns = 8;
  std::ranges::sort(ids);
  const auto context_of = [](const LaunchId& id) { return std::pair(id.process, id.context); };
  const bool has_one_context = context_of(ids.front()) == context_of(ids.back());
  std::vector<std::string> runs;
  auto first = ids.begin();
  while (first != ids.end() && runs.size() < kMostRuns) {
    const auto gap = std::adjacent_find(first, ids.end(), [&](const auto& one, const auto& next) {
      return context_of(one) != context_of(next) || next.number > one.number + 1;
    });
    const auto last = gap == ids.end() ? gap - 1 : gap;
    runs.push_back(fmt::format(
        "{}{}{}", has_one_context ? "" : fmt::format("{}/{}/", first->process, first->context),
        first->number, last->number == first->number ? "" : fmt::format("-{}", last->number)));
    first = last + 1;
  }
  return fmt::format("{}{}", fmt::join(runs, ", "),
                     first == ids.end() ? "" : fmt::format(" and {} more", ids.end() - first));
}

std::string what_is_there(const profile::LaunchSieve& sieve) {
  const std::vector<std::string> kernels(sieve.offered_kernels.begin(),
                                         sieve.offered_kernels.end());
  if (kernels.empty()) return "The profile has none.";
  if (!sieve.other_launches.empty()) {
    return fmt::format("The launches{} are {}.", sieve.choice.kernels ? " that match --kernel" : "",
                       launch_list(sieve.other_launches));
  }
  const bool has_kernel = std::ranges::any_of(
      kernels, [&](const std::string& kernel) { return sieve.choice.has_kernel(kernel); });
  return fmt::format(
      "{}The kernels are {}.",
      has_kernel ? "--launch is for launches that were traced or measured one by one. " : "",
      name_list(kernels, 20));
}

}  // namespace

void require_match(const profile::LaunchSieve& sieve, std::string_view noun) {
  if (!sieve.kept_kernels.empty()) return;
  fail("no {} matches {}.\n  {}", noun, printable(sieve.choice.flags), what_is_there(sieve));
}

void require_timed_match(const Report& report, const profile::LaunchChoice& choice) {
  if (choice.flags.empty() || profile::may_have_unlisted_launches(report.profile)) return;
  profile::LaunchSieve sieve(choice);
  profile::offer_traced_launches(report.profile, sieve);
  for (const std::string_view kernel : report.job().kernel_names())
    sieve.keeps(std::string(kernel));
  require_match(sieve, "launch");
}

void keep_chosen(profile::Profile& profile, const profile::LaunchChoice& choice,
                 std::span<const std::string_view> timed_kernels) {
  if (choice.flags.empty()) return;
  profile::LaunchSieve sieve(choice);
  profile::narrow(profile, sieve, timed_kernels);
  if (!profile::may_have_unlisted_launches(profile)) require_match(sieve, "launch");
}

std::vector<std::string> choice_notes(const profile::Profile& profile) {
  std::vector<std::string> notes;
  if (!profile.ranks.text.empty()) {
    notes.push_back(
        fmt::format("Only the processes that match --rank {} were read. A GPU counts as idle while "
                    "it ran other processes' work.",
                    printable(profile.ranks.text)));
  }
  if (profile.choice.flags.empty()) return notes;
  std::string note = fmt::format("This report is only of the launches that match {}.",
                                 printable(profile.choice.flags));
  const bool has_sums = !profile.measurements.sampled.empty() ||
                        !profile.part<profile::SmCountSums>().sums.empty() ||
                        !profile.part<profile::probes::ProbeResults>().kernels().empty();
  if (has_sums && profile.choice.names_launches()) {
    note += " Samples, probes and values by SM are sums over all launches of their kernels.";
  }
  if (!profile::timeline::outline_of(profile).processes.empty()) {
    note +=
        " The timeline lists every launch of those kernels; its other figures and its findings "
        "are of the whole program.";
  }
  notes.push_back(note);
  return notes;
}

}  // namespace warpglass::analysis
