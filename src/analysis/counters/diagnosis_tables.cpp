#include "analysis/counters/diagnosis_tables.h"

#include "analysis/counters/roofline.h"
#include "analysis/launches.h"
#include "analysis/wording.h"

namespace warpglass::analysis {
namespace {

using rules::RuleSet;
using Diagnoses = std::vector<Diagnosis>;

void visit_verdict(const RuleSet& /*rules*/, const Diagnosis& diagnosis, const RowVisitor& visit) {
  const auto& [id, mean, launches, total_ns] = *diagnosis.configuration;
  const Remedy* const first = diagnosis.cures.empty() ? nullptr : diagnosis.cures.data();
  const std::string grid = dimensions_text(mean.grid);
  const std::string block = dimensions_text(mean.block);
  visit({mean.kernel,
         diagnosis.verdict,
         id,
         cell_if(!diagnosis.cause.empty(), diagnosis.cause),
         diagnosis.healthy,
         cell_of(diagnosis.dram),
         cell_of(diagnosis.sm),
         cell_of(diagnosis.occupancy),
         cell_of(diagnosis.l2),
         cell_of(diagnosis.l1),
         diagnosis.sm_may_be_low,
         first != nullptr ? Cell(first->name) : Cell(),
         first != nullptr ? Cell(first->gain) : Cell(),
         launches,
         cell_of(whole(total_ns)),
         cell_of(whole(mean.metrics.find(kDurationMetric))),
         cell_if(mean.grid[0] != 0, grid),
         cell_if(mean.block[0] != 0, block),
         cell_of(whole(mean.metrics.find("launch__shared_mem_per_block_dynamic"))),
         cell_if(!mean.device_name.empty(), mean.device_name),
         diagnosis.text});
}

void visit_cures(const RuleSet& /*rules*/, const Diagnosis& diagnosis, const RowVisitor& visit) {
  uint64_t rank = 0;
  for (const Remedy& cure : diagnosis.cures) {
    const HotLine hot = cure.line.value_or(HotLine{});
    const bool placed = cure.line.has_value();
    visit({diagnosis.configuration->mean.kernel, diagnosis.configuration->id, ++rank, cure.name,
           cure.gain, cure.evidence, cure.advice, cell_if(placed, hot.source.file),
           cell_if(placed, uint64_t{hot.source.line}), cell_if(placed, hot.share), cure.rule});
  }
}

void visit_sections(const RuleSet& rules, const Diagnosis& diagnosis, const RowVisitor& visit) {
  const rules::Evaluation evaluation = diagnosis.evaluate(rules);
  for (const rules::SectionRule& section : rules.sections) {
    for (const rules::SectionRule::Row& row : section.rows) {
      const double value = evaluation.value(row.value);
      if (!rules::is_known(value)) continue;
      const std::string text = rules::quantity_text(value, row.unit);
      visit({diagnosis.configuration->mean.kernel, diagnosis.configuration->id, section.name,
             row.group, row.label, value, row.unit, std::string_view(row.is_bar ? "bar" : "plain"),
             text, row.value.text()});
    }
  }
}

void visit_roofs(const RuleSet& rules, const Diagnosis& diagnosis, const RowVisitor& visit) {
  for (const Roof& roof : find_roofs(rules, diagnosis.evaluate(rules))) {
    visit({diagnosis.configuration->mean.kernel, diagnosis.configuration->id, roof.name,
           roof.peak_flops, roof.peak_bytes, roof.ridge(), cell_of(roof.flops),
           cell_of(roof.intensity), cell_of(roof.attainable_flops), cell_of(roof.headroom())});
  }
}

void visit_notes(const RuleSet& /*rules*/, const Diagnosis& diagnosis, const RowVisitor& visit) {
  for (const KernelNote& note : diagnosis.notes) {
    visit(
        {diagnosis.configuration->mean.kernel, diagnosis.configuration->id, note.name, note.text});
  }
}

template <typename Visit>
void for_each_metric(const profile::MetricValues& metrics, const Visit& visit) {
  for (size_t i = 0; i < metrics.values.size(); ++i) {
    if (rules::is_known(metrics.values[i])) visit((*metrics.names)[i], metrics.values[i]);
  }
}

void visit_means(const RuleSet& /*rules*/, const Diagnosis& diagnosis, const RowVisitor& visit) {
  const Configuration& configuration = *diagnosis.configuration;
  for_each_metric(configuration.mean.metrics, [&](std::string_view metric, double value) {
    visit({configuration.mean.kernel, configuration.id, metric, value});
  });
}

}  // namespace

std::vector<Table> diagnosis_tables(const RuleSet& rules, const Diagnoses& diagnoses) {
  const auto rows = [&](auto* visit_one) {
    return [&rules, &diagnoses, visit_one](const RowVisitor& visit) {
      for (const Diagnosis& diagnosis : diagnoses) visit_one(rules, diagnosis, visit);
    };
  };
  return {
      {"verdicts",
       {"kernel",       "verdict",       "id",       "cause",   "healthy",       "dram_pct",
        "sm_pct",       "occupancy_pct", "l2_pct",   "l1_pct",  "sm_may_be_low", "first_cure",
        "gain",         "launches",      "total_ns", "mean_ns", "grid",          "block",
        "shared_bytes", "device",        "text"},
       rows(visit_verdict)},
      {"cures",
       {"kernel", "id", "rank", "cure", "gain", "evidence", "advice", "file", "line", "line_share",
        "rule"},
       rows(visit_cures)},
      {"sections",
       {"kernel", "id", "section", "group", "label", "value", "unit", "show", "text", "metric"},
       rows(visit_sections)},
      {"roofline",
       {"kernel", "id", "roof", "peak_flops", "peak_bytes_per_s", "ridge", "flops", "intensity",
        "attainable_flops", "headroom"},
       rows(visit_roofs)},
      {"kernel_notes", {"kernel", "id", "note", "text"}, rows(visit_notes)},
      {"kernel_metrics", {"kernel", "id", "metric", "value"}, rows(visit_means)},
  };
}

Table metrics_table(const profile::Measurements& measurements,
                    const Configurations& configurations) {
  return {"metrics",
          {"kernel", "id", "process", "context", "launch", "metric", "value"},
          [&measurements, &configurations](const RowVisitor& visit) {
            size_t index = 0;
            for (const profile::MeasuredLaunch& launch : measurements.launches) {
              const uint64_t id = configurations.ids[index++];
              for_each_metric(launch.metrics, [&](std::string_view metric, double value) {
                visit({launch.kernel, id, launch.process, launch.context, launch.number, metric,
                       value});
              });
            }
          }};
}

}  // namespace warpglass::analysis
