#include "analysis/probes/probe_cures.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/kernel_labels.h"
#include "analysis/wording.h"

namespace warpglass::analysis {
namespace {

// Of the kernel's sectors, passes, branches, thread time or SM time. Below it, there is no cure.
constexpr double kLeastProbedWaste = 0.2;

struct ProbedWaste {
  double waste = 0;
  LineKey line;
  std::string text;
};

double quotient(uint64_t part, uint64_t whole) { return ratio(part, whole).value_or(0); }

std::string place_text(const LineKey& line) {
  return line.second == 0 ? "In code without -lineinfo"
                          : "At " + source_text({line.first, line.second});
}

// The line on which `figure` exceeds `needed` the most.
LineKey worst_line(const FigureSums& figure, const FigureSums* needed = nullptr) {
  LineKey worst;
  uint64_t most = 0;
  for (const auto& [line, buckets] : figure.by_line) {
    const uint64_t value = bucket_sum(buckets);
    const uint64_t excess = value - std::min(value, needed != nullptr ? needed->on_line(line) : 0);
    if (excess > most) worst = line;
    most = std::max(most, excess);
  }
  return worst;
}

ProbedWaste coalescing_cure(const FigureSums& sectors, const FigureSums& ideal) {
  const LineKey line = worst_line(sectors, &ideal);
  const double waste =
      quotient(sectors.sum() - std::min(sectors.sum(), ideal.sum()), sectors.sum());
  return {waste, line,
          fmt::format("{} of the sectors that its global accesses move are not needed. {}, "
                      "warps touch {:.1f} times as many as "
                      "their bytes would fill. Let neighbouring threads use neighbouring "
                      "addresses: swap the indices, keep a "
                      "structure of arrays, or go through shared memory.",
                      percent_text(waste), place_text(line),
                      quotient(sectors.on_line(line), ideal.on_line(line)))};
}

ProbedWaste bank_cure(const FigureSums& conflicts, const FigureSums& requests) {
  const LineKey line = worst_line(conflicts);
  const double waste = quotient(conflicts.sum(), conflicts.sum() + requests.sum());
  return {waste, line,
          fmt::format("bank conflicts add {:.1f} passes to its average access to shared "
                      "memory. {}, they add {:.1f}. "
                      "Pad the array's rows by one element, or swizzle the index, so that a "
                      "warp's lanes use different banks.",
                      quotient(conflicts.sum(), requests.sum()), place_text(line),
                      quotient(conflicts.on_line(line), requests.on_line(line)))};
}

ProbedWaste divergence_cure(const FigureSums& divergent, const FigureSums& branches) {
  const LineKey line = worst_line(divergent);
  const double waste = quotient(divergent.sum(), branches.sum());
  return {waste, line,
          fmt::format("{} of its branches split a warp. {}, {} do. Give a warp's threads like "
                      "work, by sorting or "
                      "grouping it, or compute both sides and select.",
                      percent_text(waste), place_text(line),
                      percent_text(quotient(divergent.on_line(line), branches.on_line(line))))};
}

ProbedWaste barrier_cure(const FigureSums& waits, const FigureSums& lives) {
  const LineKey line = worst_line(waits);
  const double waste = quotient(waits.sum(), lives.sum());
  return {waste <= 1 ? waste : 0, line,
          fmt::format("with probes, its threads wait at barriers for {} of their time. {} is {} of "
                      "that. Even out the "
                      "warps' work before the barrier, use smaller blocks, or use warp-level "
                      "operations in its place.",
                      percent_text(waste), place_text(line),
                      percent_text(quotient(waits.on_line(line), waits.sum())))};
}

uint64_t largest_value(const FigureSums& figure) {
  uint64_t largest = 0;
  for (const auto& [row, value] : figure.rows->values) largest = std::max(largest, value);
  return largest;
}

ProbedWaste uneven_cure(const FigureSums& blocks, const FigureSums& sms) {
  constexpr double kUneven = 1.5;
  const double longest = quotient(largest_value(blocks) * blocks.rows->values.size(), blocks.sum());
  const double idle = 1 - quotient(sms.sum(), largest_value(sms) * sms.rows->values.size());
  return {longest >= kUneven && sms.sum() > 0 ? idle : 0,
          {},
          fmt::format("its longest block runs {:.1f} times as long as the mean, and its SMs are "
                      "idle for {} of the "
                      "time. Split the long blocks' work, start them first, or let blocks draw "
                      "work from a queue.",
                      longest, percent_text(idle))};
}

struct CureRule {
  std::string_view probe, first, second, kind;
  ProbedWaste (*find)(const FigureSums&, const FigureSums&);
};

constexpr std::array<CureRule, 5> kCureRules{{
    {"coalescing", "sectors", "ideal_sectors", "uncoalesced_access", coalescing_cure},
    {"bank-conflicts", "conflicts", "requests", "bank_conflicts", bank_cure},
    {"divergence", "divergent", "branches", "divergent_branches", divergence_cure},
    {"barrier-wait", "wait_cycles", "thread_cycles", "barrier_wait", barrier_cure},
    {"block-time", "block_ns", "sm_ns", "uneven_blocks", uneven_cure},
}};

}  // namespace

std::vector<Finding> find_probe_cures(const std::vector<ProbeSums>& all) {
  std::multimap<double, Finding, std::greater<>> by_waste;
  for (const CureRule& rule : kCureRules) {
    uint64_t in_all_kernels = 0;
    for (const ProbeSums& sums : all) {
      const FigureSums* const second = sums.find(rule.second);
      if (sums.file->name == rule.probe && second != nullptr) in_all_kernels += second->sum();
    }
    for (const ProbeSums& sums : all) {
      const FigureSums* const first = sums.find(rule.first);
      const FigureSums* const second = sums.find(rule.second);
      if (sums.file->name != rule.probe || first == nullptr || second == nullptr) continue;
      const ProbedWaste cure = rule.find(*first, *second);
      if (cure.waste < kLeastProbedWaste) continue;
      by_waste.emplace(
          cure.waste * quotient(second->sum(), in_all_kernels),
          Finding{.kind = rule.kind,
                  .kernel = sums.kernel->name,
                  .text = fmt::format("{}: {}", short_name(sums.kernel->name), cure.text),
                  .source = {cure.line.first, cure.line.second}});
    }
  }
  std::vector<Finding> findings;
  for (auto& [waste, finding] : by_waste) findings.push_back(std::move(finding));
  return findings;
}

}  // namespace warpglass::analysis
