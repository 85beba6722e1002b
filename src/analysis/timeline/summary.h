#pragma once

#include "analysis/kernel_labels.h"
#include "analysis/report.h"
#include "analysis/timeline/gpu_use.h"
#include "analysis/timeline/memory_peaks.h"
#include "analysis/timeline/transfers.h"

namespace warpglass::analysis {

// What the whole program did, from the sums of its timeline.
struct TimelineSummary {
  explicit TimelineSummary(const Report& report);

  const timeline::Timeline& model;  // it has the names, origins and processes, and may lack tracks
  timeline::Totals totals;
  const timeline::GpuUses& uses;
  const timeline::Transfers& transfers;
  const timeline::Paging& paging;
  const std::vector<timeline::MemoryPeak>& memory_peaks;
  bool has_whole_graphs;
  KernelLabels labels;
  // False if a filter left kernels out, or kernels launched work that has no record. The gaps
  // between the others then mean nothing.
  bool has_every_kernel = true;
  std::vector<Finding> findings;
};

// The costliest come first.
std::vector<Finding> program_findings(const TimelineSummary& summary);

void add_timeline_losses(const profile::Profile& profile, std::vector<LossRow>& losses);
// What the timeline covers, and what a reader must know of its times.
void add_timeline_scope(const TimelineSummary& summary, const profile::Profile& profile,
                        std::vector<std::string>& scope);
void add_timeline_method(const TimelineSummary& summary, const profile::Profile& profile,
                         std::vector<std::string>& method);

}  // namespace warpglass::analysis
