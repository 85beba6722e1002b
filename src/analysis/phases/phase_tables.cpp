#include <fmt/format.h>

#include "analysis/declare_table.h"
#include "analysis/phases/phase_report.h"

namespace warpglass::analysis {
namespace {

template <typename Item>
struct OfRole : OfKernel<Item> {
  const Role& role;
};

constexpr auto kRoleColumn =
    COLUMN(role, row.role.name, "The warps have this role, which is named after what they do.");
constexpr auto kPhaseFile = COLUMN_IF(file, row->site->source.line != 0, row->site->source.file,
                                      "Its code is in this file.");
constexpr auto kPhaseLine = COLUMN_IF(line, row->site->source.line != 0, row->site->source.line,
                                      "This is one of its lines.");

template <typename Item>
auto rows_of_roles(const Report& report, std::vector<Item> Role::*list) {
  return [&report, list](auto add) {
    for (const KernelPhases& kernel : report.part<PhaseReport>().kernels) {
      for (const Role& role : kernel.roles) {
        for (const Item& item : role.*list) add({{kernel.kernel->name, item}, role});
      }
    }
  };
}

std::string offsets_text(const Phase& phase) {
  std::string text;
  for (const auto& [first, last] : phase.code)
    text += fmt::format("{}{:#x}-{:#x}", text.empty() ? "" : " ", first, last);
  return text;
}

Table phases_table(const Report& report) {
  return declare_table<OfRole<PhaseRow>>(
      {"phases",
       "It has a row for each phase that the warps of a role ran, over all launches of a kernel.",
       {"kernel", "role", "id"}},
      {kKernelColumn, kRoleColumn,
       COLUMN(phase, row->path, "The phase has this name, after those of the loops that hold it."),
       COLUMN(share, row->share, "The role's warps spent this share of their time here."),
       COLUMN(id, row->id, "This number tells phases of one name apart."),
       COLUMN(waits, is_wait(row->facts().kind), "It is true if the phase is a wait."),
       COLUMN(warps, row.role.warps, "This many warps had the role, in all blocks and launches."),
       COLUMN(entries, row->sum.entries, "They entered the phase this many times."),
       COLUMN(warp_ns, row->sum.warp_ns, "They spent this long here, with the probes."),
       COLUMN(running_share, row->running_share,
              "The `wgmma` that the phase starts ran for at most this share of the role's time."),
       COLUMN(exposed_share, row->exposed_share,
              "For at most this share of the sampled SMs' time, no product ran while the warps "
              "that multiply were here."),
       COLUMN_IF(ended_by, !row->ended_by.empty(), row->ended_by,
                 "Warps of this role ended most of the wait's time on the sampled SMs."),
       COLUMN_IF(function, !row->function.empty(), row->function,
                 "Most of its code is from this inlined function."),
       kPhaseFile, kPhaseLine,
       COLUMN(offsets, offsets_text(row->facts()),
              "These are its instructions, as in `0x6b0-0x6f0 0x1f40-0x1f80`.")},
      rows_of_roles(report, &Role::phases));
}

Table loops_table(const Report& report) {
  return declare_table<OfRole<LoopRow>>(
      {"loops",
       "It has a row for each loop of a role that waits, copies or multiplies. Iterations are "
       "unknown if no one phase begins once in each.",
       {"kernel", "role", "id"}},
      {kKernelColumn, kRoleColumn,
       COLUMN(loop, row->path, "The loop has this name, after those of the loops that hold it."),
       COLUMN(share, row->share,
              "The role's warps spent this share of their time in it and its inner loops."),
       COLUMN(id, row->id, "This number tells loops of one name apart."),
       COLUMN(warp_ns, row->warp_ns, "They spent this long there, with the probes."),
       COLUMN_IF(iterations, row->iterations, row->iterations->entries,
                 "They ran this many iterations in all."),
       COLUMN_IF(fewest_iterations, row->iterations, row->iterations->fewest_entries,
                 "Of the warps that entered the loop, none ran fewer than this in its life."),
       COLUMN_IF(most_iterations, row->iterations, row->iterations->most_entries,
                 "None ran more than this."),
       kPhaseFile, kPhaseLine},
      rows_of_roles(report, &Role::loops));
}

}  // namespace

std::vector<Table> phase_tables(const Report& report) {
  return {phases_table(report), loops_table(report)};
}

}  // namespace warpglass::analysis
