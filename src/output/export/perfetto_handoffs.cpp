#include "output/export/perfetto_handoffs.h"

#include <array>

namespace warpglass::output {

void write_perfetto_handoffs(const std::vector<analysis::Handoff>& handoffs,
                             const WarpTracks& warps, const analysis::Range& window,
                             PerfettoPackets& packets) {
  // By time, whether the warp resumes, and track: Perfetto leads a flow from its first slice.
  std::map<std::tuple<uint64_t, bool, PerfettoPackets::Id>, std::vector<uint64_t>> marks;
  for (const analysis::Handoff& each : handoffs) {
    const auto from = warps.find({each.block, each.from_warp});
    const auto to = warps.find({each.block, each.to_warp});
    if (from == warps.end() || to == warps.end() || each.arrival_ns < window.first ||
        each.resume_ns > window.last)
      continue;
    const PerfettoPackets::Id flow = packets.add_flows(1);
    marks[{each.arrival_ns, false, from->second}].push_back(flow);
    marks[{each.resume_ns, true, to->second}].push_back(flow);
  }
  if (marks.empty()) return;
  const std::array names{packets.add_name("signals"), packets.add_name("resumes")};
  for (const auto& [mark, flows] : marks) {
    const auto [time_ns, resumes, track] = mark;
    packets.begin(track, time_ns, {.name = names[resumes ? 1 : 0], .flows = flows});
    packets.end(track, time_ns);
  }
}

}  // namespace warpglass::output
