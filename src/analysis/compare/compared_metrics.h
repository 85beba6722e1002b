#pragma once

#include "analysis/kernel_summary.h"

// Which of a kernel's counters moved, and what are they called in words?
namespace warpglass::analysis {

struct ComparedMetric {
  std::string_view name;
  double before = 0;
  double after = 0;
  // Points for a share, and percent of the larger value for a count. It is 0 where a change would
  // say nothing new.
  double move = 0;
  uint64_t rank = 0;  // from 1, by the move and then by the relative change

  // Whether it is one of the few that describe any kernel.
  [[nodiscard]] bool is_key() const;
  [[nodiscard]] bool is_percentage() const { return name.find("pct") != std::string_view::npos; }
  // "L2 sector hit rate, %" for lts__t_sector_hit_rate.pct.
  [[nodiscard]] std::string label() const;
};

// Those that both have, by name.
std::vector<ComparedMetric> compare_metrics(const KernelSummary& before,
                                            const KernelSummary& after);

}  // namespace warpglass::analysis
