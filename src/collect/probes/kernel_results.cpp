#include "collect/probes/kernel_results.h"

#include <utility>

#include "binary/elf/blanked_cubin.h"

namespace warpglass::collect {

KernelResults::KernelResults(uint32_t id, const std::string& symbol, CubinWithProbes& cubin,
                             const std::vector<instrument::ProbeFile>& files, Recording& recording)
    : recording_(recording), unsaved_{id} {
  const instrument::ProbedPart& shared = cubin.parts.shared;
  const instrument::ProbedPart& own = cubin.parts.kernels.at(symbol);
  format::ProbedKernel kernel{id, symbol, cubin.id,
                              binary::without_ptx_text(std::exchange(cubin.original, {})),
                              shared.opcodes};
  kernel.opcodes.insert(own.opcodes.begin(), own.opcodes.end());
  for (size_t i = 0; i < files.size(); ++i) {
    FileSites sites = shared.files[i];
    sites.spans.insert(sites.spans.end(), own.files[i].spans.begin(), own.files[i].spans.end());
    for (const auto& [reason, count] : own.files[i].skipped) sites.skipped[reason] += count;
    kernel.files.push_back({files[i].name(), files[i].figures(), std::move(sites)});
    totals_.resize(totals_.size() + files[i].figures().size());
  }
  unsaved_.figures.resize(totals_.size());
  recording_.write_chunk(format::ChunkType::kProbedModule, encode(kernel));
  files_ = std::move(kernel.files);
}

uint64_t KernelResults::add(size_t figure, const FigureRegion& region,
                            std::span<const uint64_t> fetched) {
  return region.add_to(fetched, totals_[figure], unsaved_.figures[figure].lost);
}

void KernelResults::add_records(size_t figure, uint64_t launch, std::vector<uint64_t> words) {
  recording_.write_chunk(format::ChunkType::kProbeRecords,
                         encode(format::ProbeRecords{unsaved_.kernel, static_cast<uint32_t>(figure),
                                                     launch, std::move(words)}));
}

void KernelResults::count_launches(uint64_t probed, uint64_t detached) {
  unsaved_.probed_launches += probed;
  unsaved_.detached_launches += detached;
}

void KernelResults::save() {
  if (unsaved_.probed_launches + unsaved_.detached_launches == 0) return;
  for (size_t figure = 0; figure < totals_.size(); ++figure) {
    const std::vector<uint64_t> totals = std::exchange(totals_[figure], {});
    for (size_t i = 0; i < totals.size(); ++i) {
      if (totals[i] != 0) unsaved_.figures[figure].values.emplace_back(i, totals[i]);
    }
  }
  recording_.write_chunk(format::ChunkType::kProbeResults, encode(unsaved_));
  unsaved_ = {.kernel = unsaved_.kernel,
              .figures = std::vector<format::FigureValues>(totals_.size())};
}

}  // namespace warpglass::collect
