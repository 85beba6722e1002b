#pragma once

#include "analysis/kernel_labels.h"
#include "analysis/report.h"
#include "analysis/timeline/host_doing.h"

namespace warpglass::analysis {

// What the whole program did, from its timeline. It takes one pass over the intervals for the
// totals and one over the GPUs' work for the gaps.
struct TimelineSummary {
  explicit TimelineSummary(const Report& report);

  const timeline::Timeline& model;
  timeline::Totals totals;
  timeline::GpuUses uses;
  std::vector<timeline::HostDoing> doings;  // in each of the long gaps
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
