#include "analysis/table_export.h"
#include "base/error.h"
#include "cli/verbs.h"
#include "output/csv.h"

namespace warpglass::cli {

int run_export(const ExportOptions& options) {
  const std::vector<std::string> caveats =
      analysis::export_table(options.profile, options.table, [&](const analysis::Table& table) {
        output::Sink sink(options.output);
        output::write_csv(table, sink);
        sink.finish();
      });
  for (const std::string& caveat : caveats) tell_user(caveat);
  return 0;
}

}  // namespace warpglass::cli
