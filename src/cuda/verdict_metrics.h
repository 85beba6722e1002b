#pragma once

#include "cuda/metric_plan.h"

namespace warpglass::cuda {

// The ways to measure some metrics, best first.
using MetricChoices = std::vector<MetricPlan::Formulas>;

// What a verdict needs, most important first. On GH100 all first choices fit in one pass, and they
// fill the SM's counters.
std::vector<MetricChoices> verdict_metrics(const MetricCatalog& catalog);

// The same for sampling over time, for which other counters fit together. Each choice is one share
// of a peak. DRAM, the SMs' active time, their warps and their issue slots come first.
std::vector<MetricChoices> sampled_verdict_metrics(const MetricCatalog& catalog);

// The name under which this chip has a metric, if it has it at all.
std::string name_on_chip(const MetricCatalog& catalog, const std::string& name);

// The duration and the SM clock.
MetricPlan::Formulas clock_metrics();

}  // namespace warpglass::cuda
