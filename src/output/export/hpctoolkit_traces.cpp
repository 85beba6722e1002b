#include "output/export/hpctoolkit_layout.h"
#include "output/export/region_writer.h"

namespace warpglass::output::hpctoolkit {

std::vector<uint64_t> write_traces(const analysis::TimelineCut& cut, OutputFile& file) {
  constexpr uint16_t kHeaderBytes = 24;
  const std::vector<analysis::CutThread>& threads = cut.threads();
  Image image("trce", 1);
  const uint64_t section =
      image.add(image.align() + 32, static_cast<uint32_t>(threads.size()), kHeaderBytes);
  const uint64_t time_bounds = image.reserve(16);

  std::vector<uint64_t> lines;
  lines.reserve(threads.size());
  uint64_t end = image.align() + kHeaderBytes * threads.size();
  for (const analysis::CutThread& thread : threads) {
    const uint64_t start = lines.emplace_back(end);
    end += thread.events * sizeof(TraceEvent);
    // Profile 0 is the summary.
    image.add(static_cast<uint32_t>(lines.size()), start, end);
  }
  image.end_section(0, section);

  RegionWriter regions(file, lines);
  std::array<uint64_t, 2> bounds{UINT64_MAX, 0};
  cut.replay([&](size_t thread, uint64_t time_ns, profile::NodeId node) {
    time_ns += cut.source().origin_ns;
    bounds = {std::min(bounds[0], time_ns), std::max(bounds[1], time_ns)};
    regions.add(thread, TraceEvent{time_ns, node == profile::kNoNode ? kGlobalContext
                                                                     : function_context(node)});
  });
  regions.flush();
  store(image.bytes, time_bounds, bounds);
  file.write_at(0, image.bytes);
  file.write_at(round_up(end, 8), view_of("trace.db"));
  return lines;
}

}  // namespace warpglass::output::hpctoolkit
