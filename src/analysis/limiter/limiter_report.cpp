#include "analysis/limiter/limiter_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/declare_table.h"
#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "base/names.h"

namespace warpglass::analysis {
namespace {

// Of two times, the shorter counts as about equal to the longer from this share on.
constexpr double kAboutEqual = 0.8;

bool is_about(uint64_t shorter_ns, uint64_t longer_ns) {
  return static_cast<double>(shorter_ns) >= kAboutEqual * static_cast<double>(longer_ns);
}

// The share of the shorter half that runs behind the longer one.
std::optional<double> overlap_of(const format::LimiterRun& run) {
  const auto [shorter_ns, longer_ns] = std::minmax(run.memory_only_ns, run.math_only_ns);
  const auto exposed = ratio(run.full_ns - std::min(run.full_ns, longer_ns), shorter_ns);
  return exposed ? std::optional(std::max(0.0, 1 - *exposed)) : std::nullopt;
}

std::string meaning_of(Limit limit, const format::LimiterRun& run) {
  const auto share = [&](uint64_t ns) { return percent_text(ratio(ns, run.full_ns).value_or(0)); };
  const std::string memory = share(run.memory_only_ns);
  const std::string math = share(run.math_only_ns);
  switch (limit) {
    case Limit::kDeclined:
      return fmt::format("was declined: {}.", printable(run.declined));
    case Limit::kMemory:
      return fmt::format(
          "is memory-bound: without its arithmetic it still takes {} of its time, and without its "
          "global accesses {}. Move fewer bytes, or keep more loads in flight; --counters tells "
          "which.",
          memory, math);
    case Limit::kMath:
      return fmt::format(
          "is math-bound: without its global accesses it still takes {} of its time, and without "
          "its arithmetic {}. Use fewer or cheaper instructions.",
          math, memory);
    case Limit::kBalanced:
      return fmt::format(
          "is balanced: its accesses alone take {} of its time and its arithmetic alone {}, so it "
          "gains only if both get faster.",
          memory, math);
    case Limit::kLatency:
      return fmt::format(
          "is latency-bound: its accesses alone take {} of its time and its arithmetic alone {}, "
          "so they overlap poorly. Run more warps, or load further ahead.",
          memory, math);
    case Limit::kNeither:
      break;
  }
  return fmt::format(
      "is bound by neither half: with both dropped it still takes {} of its time, in shared "
      "memory, "
      "barriers, index arithmetic, and starting the launch and its blocks.",
      share(run.common_ns));
}

LimiterRow limiter_row(const profile::LimiterRuns::Run& run, const profile::Profile& profile) {
  LimiterRow row{&run, profile.processes.at(run.process).description.pid, demangle(run.symbol),
                 limit_of(run)};
  const std::string subject = run.symbol.empty() ? "The experiment"
                                                 : fmt::format("{}{}", short_name(row.kernel),
                                                               launch_text(run.grid, run.block));
  row.text = subject + " " + meaning_of(row.limit, run);
  return row;
}

}  // namespace

Limit limit_of(const format::LimiterRun& run) {
  if (!run.declined.empty()) return Limit::kDeclined;
  const auto [shorter_ns, longer_ns] = std::minmax(run.memory_only_ns, run.math_only_ns);
  if (!is_about(longer_ns, run.full_ns)) return Limit::kLatency;
  if (is_about(run.common_ns, run.full_ns)) return Limit::kNeither;
  if (is_about(shorter_ns, longer_ns)) return Limit::kBalanced;
  return run.memory_only_ns > run.math_only_ns ? Limit::kMemory : Limit::kMath;
}

std::string_view limit_name(Limit limit) {
  constexpr std::array kNames{"declined", "memory-bound",  "math-bound",
                              "balanced", "latency-bound", "neither"};
  return kNames.at(static_cast<size_t>(limit));
}

LimiterReport::LimiterReport(const Report& report) {
  const auto* const recorded = profile::find_part<profile::LimiterRuns>(report.profile.parts);
  if (recorded == nullptr) return;
  for (const auto& run : recorded->runs) rows.push_back(limiter_row(run, report.profile));
  std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) { return row.run->full_ns; });
  for (const LimiterRow& row : rows) {
    if (row.limit == Limit::kDeclined) continue;
    findings.push_back({.kind = "limiter", .kernel = row.kernel, .text = row.text});
  }
}

std::vector<Table> limiter_tables(const Report& report) {
  return {declare_table<LimiterRow>(
      {"limiter",
       "It has a row for each launch of the limiter experiment, which times a kernel without its "
       "arithmetic and without its global accesses. A declined launch has no figures."},
      {COLUMN(pid, row.pid, "The system gave the process this id."),
       COLUMN_IF(launch, !row.run->symbol.empty(), row.run->launch,
                 "The launch has this number among those that match `--kernel`, counted from 1."),
       COLUMN_IF(kernel, !row.run->symbol.empty(), row.kernel, "The kernel has this full name."),
       COLUMN_IF(grid, !row.run->symbol.empty(), dimensions_text(row.run->grid),
                 "The grid has this size in blocks."),
       COLUMN_IF(block, !row.run->symbol.empty(), dimensions_text(row.run->block),
                 "A block has this size in threads."),
       COLUMN(verdict, limit_name(row.limit),
              "It is `memory-bound`, `math-bound`, `balanced`, `latency-bound`, `neither` or "
              "`declined`."),
       COLUMN_IF(full_ns, row.limit != Limit::kDeclined, row.run->full_ns,
                 "The whole kernel takes this long."),
       COLUMN_IF(memory_only_ns, row.limit != Limit::kDeclined, row.run->memory_only_ns,
                 "It takes this long without its arithmetic."),
       COLUMN_IF(math_only_ns, row.limit != Limit::kDeclined, row.run->math_only_ns,
                 "It takes this long without its global accesses."),
       COLUMN_IF(common_ns, row.limit != Limit::kDeclined, row.run->common_ns,
                 "It takes this long without both."),
       COLUMN(
           overlap, overlap_of(*row.run),
           "The whole kernel hides this share of the shorter version's time behind the longer one.")
           .in("share of 1"),
       COLUMN_IF(registers, row.limit != Limit::kDeclined, row.run->registers,
                 "A thread has this many registers in all versions."),
       COLUMN_IF(blocks_per_sm, row.limit != Limit::kDeclined, row.run->blocks_per_sm,
                 "This many blocks fit on an SM in all versions."),
       COLUMN_IF(instructions, row.limit != Limit::kDeclined, row.run->instructions,
                 "The kernel's code has this many instructions."),
       COLUMN_IF(dropped_for_memory_only, row.limit != Limit::kDeclined,
                 row.run->dropped_for_memory,
                 "The version without arithmetic lacks this many of them."),
       COLUMN_IF(dropped_for_math_only, row.limit != Limit::kDeclined, row.run->dropped_for_math,
                 "The version without global accesses lacks this many."),
       COLUMN_IF(declined, row.limit == Limit::kDeclined, row.run->declined,
                 "The experiment was declined for this reason.")},
      [&report](auto add) { add.all(report.part<LimiterReport>().rows); })};
}

}  // namespace warpglass::analysis
