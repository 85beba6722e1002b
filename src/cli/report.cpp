#include "base/error.h"
#include "cli/verbs.h"

namespace warpglass::cli {

int run_report(const ReportOptions& options) {
  fail("cannot read {}: this build has no profile reader", options.profile);
}

}  // namespace warpglass::cli
