#include "analysis/report.h"

#include "analysis/launches.h"
#include "analysis/notes.h"
#include "analysis/waves.h"
#include "profile/replay.h"

namespace warpglass::analysis {

Report::Report(const std::filesystem::path& path)
    : profile(profile::open_profile(path)),
      trace(profile::replay(profile)),
      losses(find_losses(profile, &trace)),
      scope(scope_notes(profile)),
      method(method_notes(profile, trace)),
      kernels(analyse_kernels(profile, trace)),
      findings(find_findings(kernels)) {}

std::vector<Table> Report::tables() const {
  return {losses_table(losses),     launches_table(profile, trace), tree_table(kernels),
          functions_table(kernels), lanes_table(kernels),           waves_table(kernels)};
}

}  // namespace warpglass::analysis
