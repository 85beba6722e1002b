#include "analysis/counters/roofline.h"
#include "analysis/declare_table.h"
#include "analysis/report.h"
#include "analysis/wording.h"
#include "profile/counters/sm_counts.h"

namespace warpglass::analysis {
namespace {

// Calls rows_of(diagnosis, add) for each launch configuration, where `add` takes an Item.
template <typename Item>
auto for_each_diagnosis(const Report& report, auto rows_of) {
  return [&report, rows_of](RowAdder<OfKernel<Item>> add) {
    for (const Diagnosis& diagnosis : report.diagnoses()) {
      const Configuration& of = *diagnosis.configuration;
      rows_of(diagnosis, [&](const Item& item) { add({of.mean.kernel, item, of.id}); });
    }
  };
}

Table verdicts_table(const Report& report) {
  return declare_table<OfKernel<Diagnosis>>(
      {"verdicts",
       "It has a row for each launch configuration, and the one with the most time comes first. A "
       "configuration is the measured launches of a kernel that have the same device, grid, block, "
       "registers and shared memory.",
       {"id"}},
      {kKernelColumn,
       COLUMN(verdict, row->verdict,
              "This says what limits the kernel, as `memory-bound` does, or it is `unknown`."),
       COLUMN(id, row.id, "The configuration has this number, counted from 1."),
       COLUMN_IF(cause, !row->cause.empty(), row->cause, "These few words give the cause."),
       COLUMN(healthy, row->healthy,
              "It is true if the kernel is near a limit of the GPU and no cure applies."),
       COLUMN(dram_pct, row->dram, "DRAM worked at this part of its peak."),
       COLUMN(sm_pct, row->sm, "The SMs worked at this part of their peak."),
       COLUMN(occupancy_pct, row->occupancy, "This part of the SMs' warp slots was in use."),
       COLUMN(l2_pct, row->l2, "The L2 cache worked at this part of its peak."),
       COLUMN(l1_pct, row->l1, "The L1 cache worked at this part of its peak."),
       COLUMN(sm_may_be_low, row->sm_may_be_low, "It is true if `sm_pct` is only a lower bound."),
       COLUMN_IF(first_cure, !row->cures.empty(), row->cures[0].name,
                 "This cure has the greatest gain."),
       COLUMN_IF(gain, !row->cures.empty(), row->cures[0].gain,
                 "That cure may make the kernel this many times as fast.")
           .in("factor"),
       COLUMN(launches, row->configuration->launches, "This many launches were measured."),
       COLUMN(total_ns, whole(row->configuration->total_ns), "They took this long in all."),
       COLUMN(mean_ns, whole(row->configuration->mean.metrics.find(kDurationMetric)),
              "One took this long on average."),
       COLUMN_IF(grid, row->configuration->mean.grid[0] != 0,
                 dimensions_text(row->configuration->mean.grid),
                 "The grid has this size in blocks."),
       COLUMN_IF(block, row->configuration->mean.block[0] != 0,
                 dimensions_text(row->configuration->mean.block),
                 "A block has this size in threads."),
       COLUMN(shared_bytes,
              whole(row->configuration->mean.metrics.find("launch__shared_mem_per_block_dynamic")),
              "A block has this much dynamic shared memory."),
       COLUMN_IF(device, !row->configuration->mean.device_name.empty(),
                 row->configuration->mean.device_name, "The GPU has this name."),
       COLUMN(text, row->text, "These sentences explain the verdict."),
       COLUMN(floor_ns, whole(row->floor_ns),
              "A launch's bytes and FLOPs need this long at the GPU's peak rates.")},
      for_each_diagnosis<Diagnosis>(report, [](const Diagnosis& one, auto add) { add(one); }));
}

struct RankedCure : Remedy {
  uint64_t rank = 0;
};

Table cures_table(const Report& report) {
  return declare_table<OfKernel<RankedCure>>(
      {"cures",
       "It has a row for each change that the rules suggest for a launch configuration. `advice` "
       "ranks them over the whole run.",
       {"id", "rank"}},
      {kKernelColumn, kConfigurationColumn,
       COLUMN(rank, row->rank,
              "The cure has this place among those of its configuration, counted from 1."),
       COLUMN(cure, row->name, "The cure has this name."),
       COLUMN(gain, row->gain, "It may make the kernel this many times as fast.").in("factor"),
       COLUMN(evidence, row->evidence, "These sentences say what the counters show."),
       COLUMN(advice, row->advice, "These sentences say what to try."),
       COLUMN_IF(file, row->line, row->line->source.file, "The samples point to this file."),
       COLUMN_IF(line, row->line, row->line->source.line, "The samples point to this line."),
       COLUMN_IF(line_share, row->line, row->line->share,
                 "That line has this share of the samples in question."),
       COLUMN(rule, row->rule, "The rule stands at this file and line."),
       COLUMN(basis, row->is_measured ? "measured" : "estimated",
              "It is `measured` if a trial on a replay gave the gain, and otherwise `estimated`.")},
      for_each_diagnosis<RankedCure>(report, [](const Diagnosis& one, auto add) {
        uint64_t rank = 0;
        for (const Remedy& cure : one.cures) add({cure, ++rank});
      }));
}

struct SectionValue {
  std::string_view section;
  const rules::SectionRule::Row& rule;
  double value;
};

Table sections_table(const Report& report) {
  return declare_table<OfKernel<SectionValue>>(
      {"sections",
       "It has a row for each figure that the rules' sections show of a launch configuration.",
       {"id", "section", "group", "label"}},
      {kKernelColumn, kConfigurationColumn,
       COLUMN(section, row->section, "The figure stands in this section."),
       COLUMN(group, row->rule.group, "It stands under this heading within the section, if any."),
       COLUMN(label, row->rule.label, "The figure has this name."),
       COLUMN(value, row->value, "It has this value."),
       COLUMN(unit, row->rule.unit, "The value is in this unit."),
       COLUMN(show, row->rule.is_bar ? "bar" : "plain",
              "The viewer shows it as a `bar`, or as a `plain` number."),
       COLUMN(text, rules::quantity_text(row->value, row->rule.unit),
              "The report writes the value and its unit like this."),
       COLUMN(metric, row->rule.value.text(), "This expression gives the value.")},
      for_each_diagnosis<SectionValue>(report, [&report](const Diagnosis& one, auto add) {
        const rules::Evaluation evaluation = one.evaluate(report.rules);
        for (const rules::SectionRule& section : report.rules.sections) {
          for (const rules::SectionRule::Row& rule : section.rows) {
            const double value = evaluation.value(rule.value);
            if (rules::is_known(value)) add({section.name, rule, value});
          }
        }
      }));
}

Table roofline_table(const Report& report) {
  return declare_table<OfKernel<Roof>>(
      {"roofline",
       "It has a row for each launch configuration and kind of arithmetic, and says how near the "
       "kernel is to what the GPU allows.",
       {"id", "roof"}},
      {kKernelColumn, kConfigurationColumn,
       COLUMN(roof, row->name, "The row is about this arithmetic, such as `FP32`."),
       COLUMN(peak_flops, row->peak_flops, "The GPU can compute at this rate.").in("FLOP/s"),
       COLUMN(peak_bytes_per_s, row->peak_bytes, "Its DRAM can move data at this rate.")
           .in("bytes/s"),
       COLUMN(ridge, row->ridge(), "Below this intensity, DRAM is the limit.").in("FLOP/byte"),
       COLUMN(flops, row->flops, "The kernel computed at this rate.").in("FLOP/s"),
       COLUMN(intensity, row->intensity,
              "It did this many operations for each byte of DRAM traffic.")
           .in("FLOP/byte"),
       COLUMN(attainable_flops, row->attainable_flops,
              "At that intensity it could reach this rate.")
           .in("FLOP/s"),
       COLUMN(headroom, row->headroom(), "That is this many times its own rate.").in("factor")},
      for_each_diagnosis<Roof>(report, [&report](const Diagnosis& one, auto add) {
        for (const Roof& roof : find_roofs(report.rules, one.evaluate(report.rules))) add(roof);
      }));
}

Table kernel_notes_table(const Report& report) {
  return declare_table<OfKernel<KernelNote>>(
      {"kernel_notes", "It has a row for each caveat about a launch configuration's counters."},
      {kKernelColumn, kConfigurationColumn,
       COLUMN(note, row->name, "The note's rule has this name."),
       COLUMN(text, row->text, "These sentences tell the caveat.")},
      for_each_diagnosis<KernelNote>(report, [](const Diagnosis& one, auto add) {
        for (const KernelNote& note : one.notes) add(note);
      }));
}

struct MetricRow {
  std::string_view kernel;
  uint64_t id;
  const profile::MeasuredLaunch& launch;
  std::string_view metric;
  double value;
};

void add_metrics(const profile::MeasuredLaunch& launch, uint64_t id, RowAdder<MetricRow> add) {
  const profile::MetricValues& metrics = launch.metrics;
  for (size_t i = 0; i < metrics.values.size(); ++i) {
    if (rules::is_known(metrics.values[i]))
      add({launch.kernel, id, launch, (*metrics.names)[i], metrics.values[i]});
  }
}

constexpr auto kMetricName =
    COLUMN(metric, row.metric, "Nsight Compute has this name for the metric.");

Table kernel_metrics_table(const Report& report) {
  return declare_table<MetricRow>(
      {"kernel_metrics",
       "It has a row for each metric of a launch configuration.",
       {"id", "metric"}},
      {kKernelColumn, kConfigurationColumn, kMetricName,
       COLUMN(value, row.value,
              "This is the mean over the launches. Rates and ratios are weighted by time.")},
      [&report](auto add) {
        for (const Configuration& one : report.configurations().list)
          add_metrics(one.mean, one.id, add);
      });
}

Table metrics_table(const Report& report) {
  return declare_table<MetricRow>(
      {"metrics",
       "It has a row for each metric of each measured launch. With live counters, a row is the "
       "mean of several launches.",
       {},
       Reach::kViewer},
      {kKernelColumn, kConfigurationColumn,
       COLUMN(process, row.launch.process, "The launch ran in this process."),
       COLUMN(context, row.launch.context, "It ran in this CUDA context."),
       COLUMN(launch, row.launch.number, "It has this number in its context."), kMetricName,
       COLUMN(value, row.value, "The metric had this value.")},
      [&report](auto add) {
        size_t index = 0;
        for (const profile::MeasuredLaunch& launch : report.profile.measurements.launches) {
          add_metrics(launch, report.configurations().ids[index++], add);
        }
      });
}

struct SmMetricRow {
  std::string_view kernel, metric;
  uint64_t sm, value, launches, process, context;
};

Table sm_metrics_table(const Report& report) {
  return declare_table<SmMetricRow>(
      {"sm_metrics",
       "It has a row for each kernel, metric and SM, and shows how the work was spread over the "
       "SMs.",
       {"kernel", "metric", "sm", "process", "context"}},
      {kKernelColumn, kMetricName, COLUMN(sm, row.sm, "The SM has this number."),
       COLUMN(value, row.value, "This is the SM's count, summed over the launches."),
       COLUMN(launches, row.launches, "This many launches were measured."),
       COLUMN(process, row.process, "They ran in this process."),
       COLUMN(context, row.context, "They ran in this CUDA context.")},
      [&report](auto add) {
        for (const auto& [key, sum] : report.profile.part<profile::SmCountSums>().sums) {
          for (uint64_t sm = 0; sm < sum.by_sm.size(); ++sm) {
            add({key.kernel, key.metric, sm, sum.by_sm[sm], sum.launches, key.process,
                 key.context});
          }
        }
      });
}

}  // namespace

std::vector<Table> diagnosis_tables(const Report& report) {
  return {verdicts_table(report), cures_table(report),        sections_table(report),
          roofline_table(report), kernel_notes_table(report), kernel_metrics_table(report),
          metrics_table(report),  sm_metrics_table(report)};
}

}  // namespace warpglass::analysis
