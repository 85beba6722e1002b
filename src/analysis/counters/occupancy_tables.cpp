#include "analysis/counters/occupancy.h"
#include "analysis/declare_table.h"
#include "analysis/report.h"

namespace warpglass::analysis {
namespace {

struct OccupancyRow : LaunchOccupancy {
  std::string_view kernel;
  uint64_t id, launches;
};

struct CurveAxis {
  std::string_view name;
  uint32_t binary::BlockNeeds::*need;
  uint32_t first, step, last;
};

struct CurvePoint {
  std::string_view kernel;
  uint64_t id;
  std::string_view varied;
  uint32_t value;
  const binary::Occupancy& occupancy;
  bool is_current;
};

std::vector<OccupancyRow> occupancy_rows(const Report& report) {
  std::vector<OccupancyRow> rows;
  for (const auto& [id, mean, launches, total_ns] : report.configurations().list) {
    if (const auto found = launch_occupancy(mean))
      rows.push_back({*found, mean.kernel, id, launches});
  }
  return rows;
}

void add_curve(const OccupancyRow& row, const CurveAxis& axis, RowAdder<CurvePoint> add) {
  const uint32_t own = row.needs.*axis.need;
  std::map<uint32_t, binary::Occupancy> points{{own, row.occupancy}};
  binary::BlockNeeds needs = row.needs;
  for (uint32_t value = axis.first; value <= axis.last; value += axis.step) {
    needs.*axis.need = value;
    points.try_emplace(value, binary::occupancy(row.sm, needs));
  }
  for (auto at = points.begin(); at != points.end(); ++at) {
    const auto& [value, occupancy] = *at;
    const bool flat = at != points.begin() && std::next(at) != points.end() &&
                      std::prev(at)->second.warps == occupancy.warps &&
                      std::next(at)->second.warps == occupancy.warps;
    if (!flat || value == own) add({row.kernel, row.id, axis.name, value, occupancy, value == own});
  }
}

constexpr auto kWarpsPerSm =
    COLUMN(warps_per_sm, row.occupancy.warps, "This many warps fit on an SM at once.");
constexpr auto kTheoretical =
    COLUMN(theoretical_pct, row.occupancy.percent(), "They fill this part of its warp slots.");

Table occupancy_table(const Report& report) {
  using binary::Resource;
  return declare_table<OccupancyRow>(
      {"occupancy",
       "It has a row for each launch configuration, and says how many of its blocks fit on an SM "
       "and what keeps more from fitting.",
       {"id"}},
      {kKernelColumn,
       kConfigurationColumn,
       COLUMN(launches, row.launches, "This many launches were measured."),
       COLUMN(arch, row.sm.sm, "The GPU has this architecture, such as 90 for sm_90."),
       COLUMN(block_size, row.needs.threads, "A block has this many threads."),
       COLUMN(registers, row.needs.registers, "A thread has this many registers."),
       COLUMN(shared_bytes, row.needs.shared_bytes,
              "A block has this much static and dynamic shared memory."),
       COLUMN(blocks_per_sm, row.occupancy.blocks, "This many blocks fit on an SM at once."),
       kWarpsPerSm,
       COLUMN(max_warps_per_sm, row.occupancy.most_warps, "An SM has this many warp slots."),
       kTheoretical,
       COLUMN(limiter, row.occupancy.limiter_name(),
              "The limit is `registers`, `shared_memory`, `barriers`, `blocks`, `block_size` or "
              "`none`."),
       COLUMN(limit_warps, row.occupancy.limit(Resource::kWarps),
              "The warp slots allow this many blocks."),
       COLUMN(limit_blocks, row.occupancy.limit(Resource::kBlocks),
              "The block slots allow this many blocks."),
       COLUMN(limit_registers, row.occupancy.limit(Resource::kRegisters),
              "The registers allow this many blocks."),
       COLUMN(limit_shared_memory, row.occupancy.limit(Resource::kSharedMemory),
              "Shared memory allows this many blocks."),
       COLUMN(limit_barriers, row.occupancy.limit(Resource::kBarriers),
              "The barriers allow this many blocks."),
       COLUMN(best_block_size, binary::best_block_size(row.sm, row.needs),
              "Blocks of this many threads give the highest occupancy."),
       COLUMN(registers_for_more, binary::registers_for_one_more_block(row.sm, row.needs),
              "With at most this many registers, one more block would fit."),
       COLUMN(shared_bytes_for_more, binary::shared_bytes_for_one_more_block(row.sm, row.needs),
              "With at most this much shared memory, one more block would fit.")
           .in("bytes")},
      [&report](auto add) { add.all(occupancy_rows(report)); });
}

Table occupancy_curves_table(const Report& report) {
  return declare_table<CurvePoint>(
      {"occupancy_curves",
       "It shows how a launch configuration's occupancy would change with one of its needs. A "
       "curve has rows for its ends, for the launch's own point and for both sides of each step.",
       {"id", "varied", "value"},
       Reach::kViewer},
      {kKernelColumn, kConfigurationColumn,
       COLUMN(varied, row.varied, "The curve varies `registers`, `block_size` or `shared_bytes`."),
       COLUMN(value, row.value, "That has this value here."), kWarpsPerSm, kTheoretical,
       COLUMN(current, row.is_current, "It is true for the launch's own point.")},
      [&report](auto add) {
        using binary::BlockNeeds;
        for (const OccupancyRow& row : occupancy_rows(report)) {
          const uint32_t most_shared =
              row.sm.shared_bytes - std::min(row.sm.shared_bytes, row.sm.reserved_shared_bytes());
          add_curve(row,
                    {"registers", &BlockNeeds::registers, 1, 1, binary::kMostRegistersInThread},
                    add);
          add_curve(row, {"block_size", &BlockNeeds::threads, 32, 32, binary::kMostThreadsInBlock},
                    add);
          add_curve(row, {"shared_bytes", &BlockNeeds::shared_bytes, 0, 128, most_shared}, add);
        }
      });
}

}  // namespace

std::vector<Table> occupancy_tables(const Report& report) {
  return {occupancy_table(report), occupancy_curves_table(report)};
}

}  // namespace warpglass::analysis
