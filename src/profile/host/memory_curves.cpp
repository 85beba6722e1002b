#include "profile/host/memory_curves.h"

namespace warpglass::profile::host {

void add_memory_curves(const timeline::Timeline& timeline, timeline::Process& process) {
  std::map<std::pair<uint32_t, std::string_view>, timeline::Series> curves;
  const auto add = [&](uint32_t gpu, std::string_view name, uint64_t time_ns, uint64_t bytes) {
    auto& samples = curves[{gpu, name}].samples;
    const double mebibytes = static_cast<double>(bytes) / (1 << 20);
    if (samples.empty() || samples.back().value != mebibytes)
      samples.push_back({time_ns, mebibytes});
  };
  for (const timeline::Block& block : process.blocks) {
    add(block.gpu, "Memory allocated by PyTorch", block.time_ns, block.allocated_bytes);
    add(block.gpu, "Memory reserved by PyTorch", block.time_ns, block.reserved_bytes);
  }
  if (process.blocks.empty() && !process.lacks_allocations) {
    for (const timeline::Block& block : timeline::DeviceBlocks().of_stretch(timeline, process))
      add(block.gpu, "Device memory", block.time_ns, block.allocated_bytes);
  }
  for (auto& [key, curve] : curves)
    process.series.push_back({std::string(key.second), "MiB", key.first, std::move(curve.samples)});
}

}  // namespace warpglass::profile::host
