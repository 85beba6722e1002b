#include "view/threads/launch_view.h"

#include <utility>

#include "analysis/launches.h"
#include "view/page/table_json.h"

namespace warpglass::view {

std::span<const ThreadCode> LaunchView::threads(Order order) {
  std::vector<ThreadCode>& threads = orders_[static_cast<size_t>(order)];
  if (threads.empty()) threads = ordered_threads(index, phases, order);
  return threads;
}

std::string LaunchView::description() const {
  const std::span<const IndexedNode> nodes = index.nodes();
  TableJson json;
  json.add({"launch",
            {"key", "kernel", "threads", "warps", "duration_ns", "deepest", "depth"},
            [&](const RowVisitor& visit) {
              visit({launch.key(), launch.kernel, index.threads(), index.warps().size(),
                     index.duration_ns(), deepest(nodes), telling_depth(nodes)});
            }});
  json.add({"owners", {"depth", "slot", "function"}, [&](const RowVisitor& visit) {
              for (uint32_t depth = 0, last = deepest(nodes); depth <= last; ++depth) {
                const auto owners = slot_owners(nodes, depth, slots);
                for (size_t slot = 0; slot < owners.size(); ++slot) {
                  if (owners[slot]) visit({depth, slot, *owners[slot]});
                }
              }
            }});
  json.add(
      {"nodes",
       {"parent", "function", "depth", "slot", "file", "line", "offset"},
       [&](const RowVisitor& visit) {
         for (const IndexedNode& node : nodes) {
           const auto* call =
               node.call_site != profile::kNoCallSite ? &code.call_site(node.call_site) : nullptr;
           const binary::SourceLine site = call != nullptr ? call->source : binary::SourceLine();
           visit({cell_if(node.depth != 0, node.parent), node.function, node.depth,
                  uint64_t{slots[node.function]}, cell_if(site.line != 0, site.file),
                  cell_if(site.line != 0, site.line),
                  call != nullptr ? analysis::Cell(call->offset) : analysis::Cell()});
         }
       }},
      TableJson::Rows::kAll);
  const auto visit_roles = [&](const RowVisitor& visit) {
    std::string_view last;
    for (const IndexedWarp& warp : index.warps()) {
      const std::string_view role = phases.role_of(warp.block, warp.warp);
      if (role != std::exchange(last, role)) visit({warp.block, warp.warp, role});
    }
  };
  json.add({"roles", {"block", "warp", "role"}, visit_roles}, TableJson::Rows::kAll);
  return json.text();
}

std::string handoff_table(const analysis::Report& report, const ViewableLaunch& launch,
                          uint32_t block) {
  const analysis::LaunchPhases phases(report, launch.extent, {block});
  const uint64_t start_ns = analysis::start_in_profile(report.profile, launch.extent);
  const auto visit_rows = [&](const RowVisitor& visit) {
    for (const analysis::Handoff& each : phases.handoffs()) {
      visit({each.block, each.from_warp, each.to_warp,
             std::max(each.arrival_ns, start_ns) - start_ns,
             std::max(each.resume_ns, start_ns) - start_ns});
    }
  };
  TableJson json;
  json.add({"handoffs", {"block", "from", "to", "arrival", "resume"}, visit_rows},
           TableJson::Rows::kAll);
  return json.text();
}

}  // namespace warpglass::view
