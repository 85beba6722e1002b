#include "analysis/advice/advice.h"
#include "analysis/declare_table.h"

namespace warpglass::analysis {
namespace {

struct RankedChange : Change {
  uint64_t rank = 0;
  double run_ns = 0;
};

constexpr auto kAdvisedKernel =
    COLUMN_IF(kernel, !row.kernel.empty(), row.kernel,
              "It is about this kernel, and otherwise about the whole program.");
constexpr auto kAdvisedFunction =
    COLUMN_IF(function, !row.function.empty(), row.function, "It is about this device function.");
constexpr auto kAdvisedFile =
    COLUMN_IF(file, row.source.line != 0, row.source.file, "The code to look at is in this file.");
constexpr auto kAdvisedLine =
    COLUMN_IF(line, row.source.line != 0, row.source.line, "The code to look at is on this line.");
constexpr auto kMomentProcess = COLUMN_IF(process, row.moment, row.moment->process,
                                          "The timeline shows the worst instance in this process.");
constexpr auto kMomentStart =
    COLUMN_IF(start_ns, row.moment, row.moment->start_ns, "That instance starts at this time.");
constexpr auto kMomentEnd =
    COLUMN_IF(end_ns, row.moment, row.moment->end_ns, "That instance ends at this time.");

Table advice_table(const Report& report) {
  return declare_table<RankedChange>(
      {"advice",
       "It has a row for each change that is worth trying, and the one that saves the most time in "
       "the whole run comes first. `explain`, `report` and the viewer show this list. Savings do "
       "not add up, since each supposes that nothing else changes.",
       {"rank"},
       Reach::kJsonTop},
      {COLUMN(rank, row.rank, "The change has this place in the list, counted from 1."),
       COLUMN(kind, row.kind,
              "This is the name of a cure, the kind of a finding, or `lane_imbalance`."),
       kAdvisedKernel, kAdvisedFunction,
       COLUMN_IF(saved_ns, row.saving, whole(row.saving->ns),
                 "The change may save this much time, summed over all GPUs. Changes without a "
                 "figure come last."),
       COLUMN_IF(share, row.saving && row.run_ns > 0, std::min(row.saving->ns / row.run_ns, 1.0),
                 "That is this share of the GPUs' time without start-up. Without a timeline, it is "
                 "a share of all recorded kernels' time."),
       COLUMN_IF(basis, row.saving || row.gain, row.is_measured() ? "measured" : "estimated",
                 "It is `measured` if a trial on a replay gave the gain, or if the timeline shows "
                 "that this much time is lost, which is the most that the change can save. It is "
                 "`estimated` if a model gives the figure."),
       COLUMN(gain, row.gain, "The launches concerned may run this many times as fast.")
           .in("factor"),
       COLUMN(text, row.text, "These sentences give the evidence, and say what to try."),
       kAdvisedFile, kAdvisedLine,
       COLUMN_IF(id, row.configuration != 0, row.configuration,
                 "This row of `verdicts` has the counters that show it."),
       kMomentProcess, kMomentStart, kMomentEnd},
      [&report](auto add) {
        const auto& advice = report.part<Advice>();
        uint64_t rank = 0;
        for (const Change& change : advice.changes) add({change, ++rank, advice.run_ns});
      });
}

Table findings_table(const Report& report) {
  return declare_table<Finding>(
      {"findings",
       "It has a row for each thing that an analysis noticed: first the verdicts, then what "
       "concerns the whole program, and then the rest. `advice` ranks the changes that follow from "
       "them.",
       {},
       Reach::kJsonTop},
      {COLUMN(kind, row.kind,
              "This names the finding, as `verdict`, `path_wait` or `idle_gaps` do."),
       kAdvisedKernel, kAdvisedFunction,
       COLUMN(share, row.share,
              "This share is lost. For a verdict it is of the kernel's time, for traced calls of "
              "its lane time, and for the program of the GPUs' time without start-up."),
       COLUMN(text, row.text, "These sentences tell the finding."), kMomentProcess, kMomentStart,
       kMomentEnd, kAdvisedFile, kAdvisedLine,
       COLUMN(remark, row.is_remark(),
              "It is true if the finding only says why there is no advice on a traced kernel's "
              "lanes.")},
      [&report](auto add) { add.all(report.findings()); });
}

Table losses_table(const Report& report) {
  return declare_table<LossRow>(
      {"losses",
       "It has a row for each thing that the profile lacks, or that held the program up while it "
       "was recorded. Errors come first."},
      {COLUMN(kind, row.kind, "This names the loss, as `file_cut` or `buffer_wait` do."),
       COLUMN(severity, row.severity == Severity::kError ? "error" : "warning",
              "An `error` makes the profile incomplete, and a `warning` does not."),
       COLUMN(subject, row.subject, "The loss concerns this file, kernel or device."),
       COLUMN(count, row.count, "This many launches, records or other things are affected."),
       COLUMN(text, row.text, "These sentences give the cause, and the remedy if there is one."),
       COLUMN(duration_ns, row.duration_ns, "Warps waited this long in all for a full buffer.")},
      [&report](auto add) { add.all(report.losses()); });
}

}  // namespace

std::vector<Table> advice_tables(const Report& report) {
  return {advice_table(report), findings_table(report), losses_table(report)};
}

}  // namespace warpglass::analysis
