#include "analysis/job/communication.h"
#include "analysis/job/job_sums.h"
#include "analysis/timeline/interval_tables.h"

namespace warpglass::analysis {
namespace job {
namespace {

using timeline::RankActivity;

constexpr auto kRankOfProcess =
    COLUMN(rank, row.process->rank, "The process has this rank in its job.");

Table communication_table(const Report& report) {
  return declare_table<RankActivity>(
      {"communication",
       "It has a row for each process that ran a kernel of NCCL or NVSHMEM, or called MPI after "
       "its "
       "first kernel. Times are summed over its GPUs.",
       {"process"}},
      {timeline::kProcessColumn, kRankOfProcess,
       COLUMN(host, row.process->host, "The process ran on this host."),
       COLUMN(computing_ns, row.computing_ns, "It ran other kernels for this long."),
       COLUMN(communicating_ns, row.communicating_ns,
              "It was in such kernels or calls for this long, with their waits for other ranks."),
       COLUMN(hidden_ns, row.communicating_ns - row.exposed_ns,
              "For this part of that time, other kernels ran too."),
       COLUMN(exposed_ns, row.exposed_ns, "For this part, none did.")},
      [&report](auto add) {
        for (const RankActivity& activity : report.job().sums.activities) {
          if (activity.communicating_ns != 0) add(activity);
        }
      });
}

Table collectives_table(const Report& report) {
  return declare_table<CollectiveRow>(
      {"collectives",
       "It has a row for each collective function of MPI or NCCL and each group that called it. "
       "The "
       "last four columns are empty where the calls cannot be compared.",
       {"name", "group"},
       Reach::kViewer},
      {COLUMN(name, row.function, "The function has this name."),
       COLUMN(library, row.library_name, "It belongs to this library."),
       COLUMN(group, row.group, "This names the ranks, or NCCL's communicator."),
       COLUMN(ranks, row.recorded_members, "This many of them were recorded."),
       COLUMN(calls, row.calls, "They made this many calls in all."),
       COLUMN(total_ns, row.total_ns, "Those took this long; for NCCL, their kernels did."),
       COLUMN_IF(bytes, row.bytes != 0, row.bytes, "Their messages have this size in all."),
       COLUMN_IF(typical_ns, row.waits, row.waits->typical_ns,
                 "The average rank spends this long in the median call."),
       COLUMN_IF(waiting_ns, row.waits, row.waits->typical_waiting_ns,
                 "In the median call, it waits this long for the last rank to come."),
       COLUMN_IF(awaited_rank, row.waits, row.waits->awaited->rank,
                 "This rank spends the least time in it, so the others wait for it most."),
       COLUMN_IF(awaited_share, row.waits, row.waits->awaited_share,
                 "It causes about this share of all waiting.")},
      [&report](auto add) {
        for (const CollectiveRow& row : collectives_of(report)) add(row);
      });
}

struct StepRow : python::StepOverRanks {
  uint64_t number;
};

Table rank_steps_table(const Report& report) {
  return declare_table<StepRow>(
      {"rank_steps",
       "It has a row for each step that several ranks of a Python job have, and compares the GPU "
       "time of their work, without communication.",
       {"step"},
       Reach::kViewer},
      {COLUMN(step, row.number, "The step has this number in `steps`."),
       COLUMN(ranks, row.work.count, "This many ranks have it."),
       COLUMN(min_ns, row.work.min_ns, "The quickest of them took this long."),
       COLUMN(mean_ns, row.work.mean_ns(), "The average one took this long."),
       COLUMN(max_ns, row.work.max_ns, "The slowest took this long."),
       COLUMN(slowest_rank, row.slowest.process->rank, "That was this rank.")},
      [&report](auto add) {
        const auto& steps = report.job().sums.steps.over_ranks;
        for (size_t number = 0; number < steps.size(); ++number) {
          if (steps[number].work.count > 1) add({steps[number], number});
        }
      });
}

struct SliceRow {
  const timeline::Process* process;
  const RankActivity& activity;
  size_t slice;

  [[nodiscard]] std::optional<double> share(const auto& slices_ns) const {
    return ratio(slices_ns[slice], activity.slice_ns() * activity.gpus);
  }
};

Table rank_activity_table(const Report& report) {
  return declare_table<SliceRow>(
      {"rank_activity",
       "It cuts the recording of each rank of a job into 64 equal slices, and has a row for each.",
       {"process", "start_ns"},
       Reach::kViewer},
      {timeline::kProcessColumn, kRankOfProcess,
       COLUMN(start_ns, row.process->start_ns + row.slice * row.activity.slice_ns(),
              "The slice starts at this time."),
       COLUMN(duration_ns, row.activity.slice_ns(), "It is this long."),
       COLUMN(computing_share, row.share(row.activity.computing_in_slice_ns),
              "The rank's GPUs computed for this share of it."),
       COLUMN(exposed_share, row.share(row.activity.exposed_in_slice_ns),
              "They only communicated for this share.")},
      [&report](auto add) {
        for (const RankActivity& activity : report.job().sums.activities) {
          for (size_t slice = 0; activity.process->rank && slice < RankActivity::kSlices; ++slice)
            add({activity.process, activity, slice});
        }
      });
}

}  // namespace
}  // namespace job

std::vector<Table> job_tables(const Report& report) {
  return {job::communication_table(report), job::collectives_table(report),
          job::rank_steps_table(report), job::rank_activity_table(report)};
}

}  // namespace warpglass::analysis
