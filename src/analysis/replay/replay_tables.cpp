#include "analysis/replay/replay_tables.h"

#include <fmt/format.h>

#include "analysis/declare_table.h"
#include "analysis/numbers.h"
#include "analysis/report.h"
#include "analysis/wording.h"
#include "base/names.h"
#include "profile/replay/replays.h"

namespace warpglass::analysis {
namespace {

template <typename Item>
struct OfVersion {
  std::string_view version;
  const Item& item;
  std::optional<double> speedup;

  const Item* operator->() const { return &item; }
};

// Both tables of replays have these, after their own first ones.
template <typename Row>
std::vector<ColumnOf<Row>> with_replay_columns(std::vector<ColumnOf<Row>> columns) {
  columns.insert(
      columns.end(),
      {COLUMN(kernel, demangle(row->symbol), "The kernel has this full name."),
       COLUMN_IF(grid, row->grid[0] != 0, dimensions_text(row->grid),
                 "The grid has this size in blocks."),
       COLUMN_IF(block, row->grid[0] != 0, dimensions_text(row->block),
                 "A block has this size in threads."),
       COLUMN(outcome, outcome_name(row->outcome),
              "It is `equal`, `varies`, `close`, `unchecked`, `differs`, `faulted`, `hung` or "
              "`refused`."),
       COLUMN_IF(cause, !row->cause.empty(), row->cause,
                 "This says more of an outcome from `unchecked` on."),
       COLUMN_IF(program_ns, row->program_ns != 0, row->program_ns,
                 "The captured launch took this long in the program."),
       COLUMN(runs, row->times.runs, "This many runs were timed."),
       COLUMN_IF(median_ns, row->times.runs != 0, row->times.median_ns,
                 "Half of them took at most this long."),
       COLUMN_IF(min_ns, row->times.runs != 0, row->times.least_ns, "The shortest took this long."),
       COLUMN_IF(max_ns, row->times.runs != 0, row->times.most_ns, "The longest took this long."),
       COLUMN_IF(memory_bytes, row->memory_bytes != 0, row->memory_bytes,
                 "The capture holds this much memory."),
       COLUMN_IF(changed_bytes, row->times.runs != 0, row->changed_bytes,
                 "A run changes this much of it, counted in words of four bytes.")});
  return columns;
}

void for_each_version(const format::ReplayReport& report, const auto& visit) {
  if (report.original.symbol.empty()) return;
  visit("original", report.original, std::nullopt);
  if (report.edited) visit("edited", *report.edited, speedup_of(report));
}

}  // namespace

std::string_view outcome_name(format::Outcome outcome) {
  constexpr std::array kNames{"equal",   "varies",  "close", "unchecked",
                              "differs", "faulted", "hung",  "refused"};
  return kNames.at(static_cast<size_t>(outcome));
}

std::string outcome_text(const format::Replay& replay) {
  using enum format::Outcome;
  if (replay.outcome == kEqual) return "its output equals the program's";
  if (replay.outcome == kVaries)
    return "its output equals the program's, but for what varies between runs of the captured "
           "kernel too";
  if (replay.outcome == kClose) return "its output is within the tolerance";
  return (replay.outcome == kUnchecked ? "its output is not checked, since " : "") +
         printable(replay.cause);
}

std::optional<double> speedup_of(const format::ReplayReport& report) {
  return report.edited ? ratio(report.original.times.median_ns, report.edited->times.median_ns)
                       : std::nullopt;
}

std::vector<Table> tables_of(const format::ReplayReport& report) {
  using VersionRow = OfVersion<format::CheckedReplay>;
  using DifferenceRow = OfVersion<format::RegionDifference>;
  constexpr auto kVersion = COLUMN(version, row.version, "It is `original` or `edited`.");
  return {
      declare_table<VersionRow>(
          {"versions",
           "It has a row for the captured launch, and one for the edited version if there is one.",
           {"version"}},
          with_replay_columns<VersionRow>(
              {kVersion,
               COLUMN(speedup, row.speedup,
                      "The edited version is this many times as fast as the original.")
                   .in("factor"),
               COLUMN(registers, row->registers, "A thread has this many registers."),
               COLUMN(
                   managed_bytes, row->managed_bytes,
                   "This much of the memory was managed. A replay has none of its page faults.")}),
          [&report](auto add) {
            for_each_version(report,
                             [&](auto name, const auto& version, std::optional<double> speedup) {
                               add({name, version, speedup});
                             });
          }),
      declare_table<DifferenceRow>(
          {"differences",
           "It has a row for each allocation or variable in which a version's output is not the "
           "program's.",
           {"version", "address"}},
          {kVersion,
           COLUMN(memory, row->name,
                  "This names it, by an argument that points into it if there is one."),
           COLUMN(address, fmt::format("{:#x}", row->address),
                  "It began at this address in the program."),
           COLUMN(size_bytes, row->size, "It has this size."),
           COLUMN(words, row->words, "This many of its words of four bytes differ."),
           COLUMN(varying_words, row->varying_words,
                  "Up to this many differ between two runs of the original."),
           COLUMN(within_variation, row->is_within_variation,
                  "That variation accounts for the difference."),
           COLUMN_IF(elements, row->error, row->error->elements,
                     "With `--as`, this many elements differ."),
           COLUMN_IF(
               max_error, row->error && std::isfinite(row->error->greatest), row->error->greatest,
               "With `--as`, none differs by more. It is unknown if a NaN or an infinity differs."),
           COLUMN_IF(
               relative_error, row->error && std::isfinite(row->error->relative()),
               row->error->relative(),
               "This is `max_error` over the greatest magnitude that those elements should have.")
               .in("share of 1")},
          [&report](auto add) {
            for_each_version(report, [&](auto name, const auto& version, std::optional<double>) {
              for (const auto& difference : version.differences) add({name, difference});
            });
          })};
}

std::vector<Table> replay_tables(const Report& report) {
  using ReplayRow = OfKernel<format::Replay>;
  using TrialRow = OfKernel<format::Trial>;
  const auto& launches = report.profile.part<profile::Replays>().launches;
  return {
      declare_table<ReplayRow>(
          {"replays",
           "It has a row for each kernel that `explain` chose, with the launch that it replayed."},
          with_replay_columns<ReplayRow>({}),
          [&launches](auto add) {
            for (const auto& launch : launches) add({launch.kernel, launch});
          }),
      declare_table<TrialRow>(
          {"trials",
           "It has a row for each changed version that `explain` timed beside a replayed launch."},
          {kKernelColumn, COLUMN(trial, row->name, "This names the change."),
           COLUMN_IF(original_ns, row->failure.empty(), row->original_ns,
                     "The launch took this long as it is."),
           COLUMN_IF(changed_ns, row->failure.empty(), row->changed_ns,
                     "It took this long with the change."),
           COLUMN_IF(failure, !row->failure.empty(), row->failure,
                     "The trial has no times for this reason.")},
          [&launches](auto add) {
            for (const auto& launch : launches) {
              for (const format::Trial& trial : launch.trials) add({launch.kernel, trial});
            }
          })};
}

}  // namespace warpglass::analysis
