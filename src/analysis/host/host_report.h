#pragma once

#include "analysis/host/host_lists.h"
#include "analysis/report.h"
#include "analysis/table.h"

namespace warpglass::analysis {

// The analyses of `record --cpu`. The tree goes on into traced device functions, so it replays.
struct HostReport {
  explicit HostReport(const Report& report);

  void add_notes(std::vector<std::string>& notes) const;

  const profile::host::Host& host;
  HostTree tree;
  std::vector<HostFunctionRow> functions;
  std::vector<HostThreadRow> threads;
  std::vector<BlockingCallRow> calls;
};

// It asks for the tree only when its rows are read.
Table host_tree_table(std::function<const HostTree&()> tree);

void add_host_losses(const profile::Profile& profile, std::vector<LossRow>& losses);

}  // namespace warpglass::analysis
