#pragma once

#include "analysis/report.h"
#include "analysis/timeline/collectives.h"

// What does a job's communication cost, and how much of that is waiting for a late rank?
namespace warpglass::analysis::job {

struct CollectiveRow : timeline::Collective {
  std::string_view function;
  std::string_view group;
  std::string_view library_name;
  std::optional<timeline::Waits> waits;
};

// The one with the most time in a rank comes first.
std::vector<CollectiveRow> collectives_of(const Report& report);

std::vector<Finding> communication_findings(const Report& report);

// "rank 3 on node7", fit for a sentence.
std::string label_of(const timeline::Process& process);

}  // namespace warpglass::analysis::job
