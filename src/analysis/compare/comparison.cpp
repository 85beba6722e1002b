#include "analysis/compare/comparison.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "analysis/compare/comparison_noise.h"
#include "analysis/compare/comparison_steps.h"
#include "analysis/compare/comparison_totals.h"
#include "analysis/compare/renamed_kernels.h"
#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "base/error.h"
#include "base/names.h"

namespace warpglass::analysis {
namespace {

using Summaries = std::vector<KernelSummary>;

std::vector<std::string> summary_names(const Summaries& kernels) {
  std::vector<std::string> names(kernels.size());
  std::ranges::transform(kernels, names.begin(), &KernelSummary::name);
  return names;
}

Summaries chosen_kernels(Summaries kernels, const KernelChoice& choice) {
  if (choice.selects)
    std::erase_if(kernels, [&](const auto& kernel) { return !choice.selects(kernel.name); });
  return kernels;
}

KernelSummary the_one_kernel(const Summaries& all, const KernelChoice& choice,
                             std::string_view side) {
  Summaries kernels = chosen_kernels(all, choice);
  if (kernels.empty()) {
    fail("no kernel of the {} profile matches '{}'.\n  It has {}.", side, choice.pattern,
         all.empty() ? "none" : name_list(summary_names(all)));
  }
  const auto is_exact = [&](const KernelSummary& kernel) {
    return ("::" + without_signature(kernel.name)).ends_with("::" + choice.pattern);
  };
  if (std::ranges::count_if(kernels, is_exact) == 1)
    return *std::ranges::find_if(kernels, is_exact);
  if (kernels.size() == 1) return kernels[0];
  fail("'{}' must match one kernel of the {} profile, but matches {}", choice.pattern, side,
       name_list(summary_names(kernels)));
}

std::string whole_name(const std::string& name) { return name; }

// Without the parameters, which an edit may change, and without what demanglers spell differently.
std::string bare_name(const std::string& name) {
  std::string bare = without_signature(name);
  for (const std::string_view noise :
       {"(anonymous namespace)::", "<unnamed>::", "(int)", "(unsigned int)", " "}) {
    for (size_t at = 0; (at = bare.find(noise, at)) != std::string::npos;)
      bare.erase(at, noise.size());
  }
  return bare;
}

// Nsight Compute may leave out namespaces, and shorten template arguments.
std::string last_name(const std::string& name) {
  std::string last = bare_name(name);
  last = last.substr(0, last.find('<'));
  return last.substr(last.rfind(':') + 1);
}

// Moves into `pairs` the kernels whose key is that of just one on each side.
void pair_by(std::string (*key)(const std::string&), Summaries& before, Summaries& after,
             std::vector<ComparedKernel>& pairs) {
  std::map<std::string, std::array<std::vector<KernelSummary*>, 2>> groups;
  for (KernelSummary& kernel : before) groups[key(kernel.name)][0].push_back(&kernel);
  for (KernelSummary& kernel : after) groups[key(kernel.name)][1].push_back(&kernel);
  std::array<Summaries, 2> left;
  for (const auto& [name, sides] : groups) {
    if (sides[0].size() == 1 && sides[1].size() == 1) {
      pairs.push_back({std::move(*sides[0][0]), std::move(*sides[1][0])});
      continue;
    }
    for (const size_t side : {0, 1}) {
      for (KernelSummary* kernel : sides[side]) left[side].push_back(std::move(*kernel));
    }
  }
  before = std::move(left[0]);
  after = std::move(left[1]);
}

void pair_renamed(Summaries& before, Summaries& after, std::vector<ComparedKernel>& pairs) {
  std::set<std::string> paired_before;
  std::set<std::string> paired_after;
  for (const auto& [old_place, new_place] : find_renamed(before, after)) {
    pairs.push_back({.before = before[old_place], .after = after[new_place], .is_guessed = true});
    paired_before.insert(before[old_place].name);
    paired_after.insert(after[new_place].name);
  }
  std::erase_if(before, [&](const auto& kernel) { return paired_before.contains(kernel.name); });
  std::erase_if(after, [&](const auto& kernel) { return paired_after.contains(kernel.name); });
}

std::vector<ComparedKernel> pair_kernels(Summaries before, Summaries after, bool either_from_ncu) {
  std::vector<ComparedKernel> pairs;
  pair_by(whole_name, before, after, pairs);
  pair_by(bare_name, before, after, pairs);
  if (either_from_ncu) pair_by(last_name, before, after, pairs);
  pair_renamed(before, after, pairs);
  std::ranges::stable_sort(pairs, std::greater(), [](const ComparedKernel& pair) {
    const double moved = std::abs(pair.change_pct().value_or(0)) * pair.before->total_ns();
    return std::pair(moved, pair.after->total_ns());
  });
  for (Summaries* side : {&after, &before}) {
    std::ranges::stable_sort(*side, std::greater(), &KernelSummary::total_ns);
    for (KernelSummary& kernel : *side) {
      ComparedKernel& alone = pairs.emplace_back();
      (side == &after ? alone.after : alone.before) = std::move(kernel);
    }
  }
  return pairs;
}

bool mixes_tracing(const ComparedKernel& pair) {
  return pair.before && pair.after && pair.before->mean_ns && pair.after->mean_ns &&
         (pair.before->timing == Timing::kTraced) != (pair.after->timing == Timing::kTraced);
}

void estimate_noise(std::vector<ComparedKernel>& kernels) {
  constexpr double kShareThatMatters = 0.001;
  double all_ns = 0;
  for (const ComparedKernel& pair : kernels) all_ns += pair.after ? pair.after->total_ns() : 0;
  for (ComparedKernel& pair : kernels) {
    if (!pair.before || !pair.after || !pair.change_pct() || !(pair.before->mean_ns > 0)) continue;
    pair.chance_ns = chance_ns(*pair.before, *pair.after);
    const auto launches = static_cast<double>(pair.after->launches);
    const double ns =
        std::max(launches * kLaunchNoiseNs + pair.chance_ns, kShareThatMatters * all_ns);
    pair.noise_pct = 100 * ns / launches / pair.before->mean_ns.value_or(1);
  }
}

constexpr const char* kMixedTracing =
    "One profile was traced (--calls) and the other was not. Tracing slows a kernel down, so their "
    "times are not compared.";

std::vector<std::string> pair_notes(const std::vector<ComparedKernel>& kernels) {
  std::vector<std::string> notes;
  const auto note = [&](const std::string& text) {
    if (std::ranges::find(notes, text) == notes.end()) notes.push_back(text);
  };
  std::vector<std::string> other_counts;
  std::vector<std::string> other_clocks;
  std::vector<std::string> untimed;
  std::vector<std::string> guessed;
  for (const ComparedKernel& pair : kernels) {
    if (!pair.before || !pair.after) continue;
    const KernelSummary& before = *pair.before;
    const KernelSummary& after = *pair.after;
    if (!before.devices.empty() && !after.devices.empty() && before.devices != after.devices) {
      note(printable(fmt::format("The GPUs differ: {} then, and {} now.",
                                 fmt::join(before.devices, " and "),
                                 fmt::join(after.devices, " and "))));
    }
    if (before.arch != 0 && after.arch != 0 && before.arch != after.arch) {
      note(fmt::format("The architectures differ: sm_{} then, and sm_{} now.", before.arch,
                       after.arch));
    }
    if (pair.is_guessed) guessed.push_back(before.name);
    if (mixes_tracing(pair)) note(kMixedTracing);
    if (before.mean_ns.has_value() != after.mean_ns.has_value()) untimed.push_back(after.name);
    if (!pair.change_pct()) continue;
    const bool has_ncu =
        before.timing == Timing::kNsightCompute || after.timing == Timing::kNsightCompute;
    if (before.timing != after.timing && !has_ncu) {
      note(
          "One side is a timeline, and the other ran its kernels one at a time, for their "
          "counters. That alone can change the times.");
    } else if (before.timing != after.timing) {
      note(
          "One side comes from Nsight Compute, which by default locks the clocks and empties the "
          "caches before each launch. That alone can change times and counters.");
    }
    if (after.timing == Timing::kTraced) {
      note(
          "The times are those of traced launches. They include the probes, so a change in the "
          "number of calls shows larger than it is.");
    }
    if (before.launches != after.launches) other_counts.push_back(after.name);
    constexpr double kClockTolerancePct = 5;
    const auto clock = [](const KernelSummary& kernel) {
      const auto of_sm = kernel.counter("sm__cycles_elapsed.avg.per_second");
      return of_sm ? of_sm : kernel.counter("gpc__cycles_elapsed.avg.per_second");
    };
    const auto drift = percent_change(clock(before), clock(after));
    if (std::abs(drift.value_or(0)) > kClockTolerancePct) other_clocks.push_back(after.name);
  }
  if (!guessed.empty()) {
    note(
        fmt::format("{} may have been renamed, and {} paired with a new kernel that is like it. "
                    "--fail-above judges such a pair only if --kernel and --new-kernel name it.",
                    name_list(guessed, 3), guessed.size() == 1 ? "is" : "each is"));
  }
  if (!untimed.empty())
    note(fmt::format("One side has no time for {}, so that is not judged.", name_list(untimed, 3)));
  if (!other_counts.empty()) {
    note(fmt::format("The number of launches differs for {}: the means may be of unlike work.",
                     name_list(other_counts, 3)));
  }
  if (!other_clocks.empty()) {
    note(fmt::format("The SM clock differs by more than 5% for {}.", name_list(other_clocks, 3)));
  }
  return notes;
}

void judge_pairs(Comparison& comparison) {
  for (ComparedKernel& pair : comparison.kernels) {
    if (pair.before && pair.after && pair.before->traced != nullptr &&
        pair.after->traced != nullptr) {
      pair.tree = compare_trees(*pair.before->traced, *pair.after->traced);
    }
  }
  estimate_noise(comparison.kernels);
  comparison.notes = pair_notes(comparison.kernels);
}

void add_profile_notes(const Report& old_report, const Report& new_report, Comparison& comparison) {
  const uint32_t old_sampling = old_report.profile.block_sampling();
  const uint32_t new_sampling = new_report.profile.block_sampling();
  if (old_sampling != new_sampling) {
    comparison.notes.push_back(fmt::format(
        "One block in {} was traced then, and one in {} now, so times and calls are unlike.",
        old_sampling, new_sampling));
  }
  for (const auto& [report, side] :
       {std::pair(&old_report, "old"), std::pair(&new_report, "new")}) {
    for (const std::string& note : report->profile.import_notes) {
      comparison.notes.push_back(printable(fmt::format("In the {} file: {}", side, note)));
    }
    if (is_complete(report->losses())) continue;
    comparison.notes.push_back(
        fmt::format("The {} profile is incomplete. {}", side, report->losses()[0].text));
  }
}

}  // namespace

std::optional<double> percent_change(std::optional<double> before, std::optional<double> after) {
  if (!before || !after || (*before == 0 && *after != 0)) return std::nullopt;
  return *before == *after ? 0 : 100 * (*after - *before) / std::abs(*before);
}

std::optional<double> ComparedKernel::change_pct() const {
  if (!before || !after || mixes_tracing(*this)) return std::nullopt;
  return percent_change(before->mean_ns, after->mean_ns);
}

std::vector<ComparedMetric> ComparedKernel::metrics() const {
  return before && after ? compare_metrics(*before, *after) : std::vector<ComparedMetric>();
}

std::optional<double> ComparedTotal::change_pct() const { return percent_change(old_ns, new_ns); }

std::optional<double> ComparedTotal::noise_pct() const {
  return percent_change(old_ns, old_ns + noise_ns);
}

std::vector<Excess> Comparison::slower_than(double percent) const {
  if (std::ranges::any_of(kernels, mixes_tracing)) {
    fail(
        "--fail-above cannot judge traced times by untraced ones.\n  Record both in the same way.");
  }
  std::vector<Excess> slower;
  const auto judge = [&](std::string subject, double change_pct, std::optional<double> noise_pct) {
    constexpr double kRounding = 1e-9;
    if (change_pct > percent + kRounding)
      slower.push_back({std::move(subject), change_pct, change_pct <= noise_pct});
  };
  for (const ComparedTotal& total : totals) {
    judge(std::string(total.label), total.change_pct().value_or(0), total.noise_pct());
  }
  const auto is_judged = [](const auto& pair) { return !pair.is_guessed && pair.change_pct(); };
  if (!has_steps && std::ranges::all_of(slower, &Excess::is_noise) &&
      std::ranges::none_of(kernels, is_judged)) {
    fail("--fail-above has nothing to judge: no kernel has a time in both profiles");
  }
  for (const ComparedKernel& pair : kernels) {
    if (!is_judged(pair)) continue;
    judge("time of " + short_name(pair.name()), pair.change_pct().value_or(0), pair.noise_pct);
  }
  return slower;
}

Comparison compare(const Report& old_report, const Report& new_report,
                   const ComparisonScope& scope) {
  Summaries before = summarize_kernels(old_report, new_report);
  Summaries after = summarize_kernels(new_report, old_report);
  const std::vector<std::string> names = summary_names(after.empty() ? before : after);
  Comparison comparison;
  if (scope.twin) {
    comparison.kernels.push_back(
        {the_one_kernel(before, scope.kernels, "old"), the_one_kernel(after, *scope.twin, "new")});
  } else {
    comparison.kernels = pair_kernels(chosen_kernels(std::move(before), scope.kernels),
                                      chosen_kernels(std::move(after), scope.kernels),
                                      old_report.profile.from_ncu || new_report.profile.from_ncu);
  }
  if (names.empty()) fail("neither profile holds a kernel");
  if (comparison.kernels.empty()) {
    fail("no kernel matches '{}'.\n  There are {}.", scope.kernels.pattern, name_list(names));
  }
  judge_pairs(comparison);
  // Twins need not run equally often.
  if (!scope.twin) add_totals(old_report, new_report, scope.kernels.pattern.empty(), comparison);
  if (!scope.twin && scope.kernels.pattern.empty())
    add_steps_and_operators(old_report, new_report, comparison);
  add_profile_notes(old_report, new_report, comparison);
  return comparison;
}

Comparison compare_sides(const ComparedKernel& old_row, const ComparedKernel& new_row) {
  if (!old_row.before) fail("the old profile lacks {}", short_name(old_row.name()));
  if (!new_row.after) fail("the new profile lacks {}", short_name(new_row.name()));
  Comparison comparison;
  comparison.kernels.push_back({old_row.before, new_row.after});
  judge_pairs(comparison);
  return comparison;
}

}  // namespace warpglass::analysis
