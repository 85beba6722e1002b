#include "base/error.h"
#include "cli/verbs.h"

namespace warpglass::cli {

int run_export(const ExportOptions& options) {
  fail("cannot read {}: this build has no profile reader", options.profile);
}

}  // namespace warpglass::cli
