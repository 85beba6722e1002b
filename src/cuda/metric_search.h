#pragma once

#include "cuda/metric_catalog.h"

// From what a user types to the metrics that are meant.
namespace warpglass::cuda {

// The names in "a, b,c". Throws Error if there are none.
MetricNames split_metric_names(const std::string& list);

// A whole name stands for itself. One without a suffix stands for its usual forms, the main one
// first: a counter for its sum and for its mean, least and greatest value over the SMs or other
// units. Throws Error, with suggestions, if the chip has no such metric.
MetricNames expand_metric(const MetricCatalog& catalog, const std::string& name);

// The base names for which each word occurs, in any case, in the name or in the description.
MetricNames search_metrics(const MetricCatalog& catalog, const std::vector<std::string>& words);

// Of the GPUs that CUDA sees, each once; none if there is no GPU or no driver.
std::vector<std::string> chips_present();

// Throws Error for a metric that none of this machine's GPUs has, or without a GPU that no chip
// has.
void check_metric_names(const MetricNames& names);

}  // namespace warpglass::cuda
