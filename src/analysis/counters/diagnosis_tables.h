#pragma once

#include "analysis/counters/diagnosis.h"
#include "analysis/table.h"

namespace warpglass::analysis {

// verdicts, cures, sections, roofline, kernel_notes and kernel_metrics.
std::vector<Table> diagnosis_tables(const rules::RuleSet& rules,
                                    const std::vector<Diagnosis>& diagnoses);

// Every value of every launch.
Table metrics_table(const profile::Measurements& measurements,
                    const Configurations& configurations);

}  // namespace warpglass::analysis
