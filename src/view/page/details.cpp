#include "view/page/details.h"

#include "analysis/host/host_report.h"
#include "base/error.h"
#include "profile/timeline/timeline.h"
#include "profile/timeline/whole_timeline.h"
#include "view/page/table_json.h"

namespace warpglass::view {

std::string pair_tables(const analysis::Comparison& comparison, size_t old_row, size_t new_row) {
  if (std::max(old_row, new_row) >= comparison.kernels.size())
    fail("the comparison has no such kernel");
  const analysis::Comparison pair =
      analysis::compare_sides(comparison.kernels[old_row], comparison.kernels[new_row]);
  TableJson json;
  json.add({"notes", {"kind", "text"}, [&](const RowVisitor& visit) {
              for (const std::string& note : pair.notes) visit({std::string_view("diff"), note});
            }});
  for (const auto& table : pair.tables()) json.add_table(table);
  return json.text();
}

std::string host_tables_within(const profile::Profile& profile, uint64_t start_ns,
                               uint64_t end_ns) {
  const analysis::HostTree tree =
      analysis::build_host_tree(profile.part<profile::host::Host>(),
                                profile::timeline::timeline_of(profile), start_ns, end_ns);
  TableJson json;
  json.add_table(analysis::host_tree_table([&]() -> const analysis::HostTree& { return tree; }));
  return json.text();
}

}  // namespace warpglass::view
