#include "analysis/report.h"

#include "cli/verbs.h"
#include "output/json.h"
#include "output/text.h"

namespace warpglass::cli {

int run_report(const ReportOptions& options) {
  const analysis::Report report(options.profile);
  output::Sink sink;
  if (options.json) {
    output::write_json(report, sink);
  } else {
    output::write_text(report, sink);
  }
  sink.finish();
  return 0;
}

}  // namespace warpglass::cli
