#include "analysis/timeline/memory_peaks.h"

namespace warpglass::analysis::timeline {
namespace {

std::vector<MemoryHolder> holders_at(const Block& peak, std::span<const Block> blocks,
                                     uint64_t since_ns, const Timeline& timeline) {
  std::map<uint64_t, const Block*> living;
  for (const Block& block : blocks.first(&peak - blocks.data() + 1)) {
    if (block.time_ns >= since_ns) living[block.address] = &block;
  }
  std::map<std::pair<CodeLine, bool>, MemoryHolder> by_line;
  uint64_t known_bytes = 0;
  for (const auto& [address, block] : living) {
    if (block->bytes == 0) continue;
    const Origin& origin = timeline.origins[block->origin];
    MemoryHolder& holder = by_line
                               .try_emplace({origin.line, origin.is_backward},
                                            MemoryHolder{origin.line, origin.is_backward})
                               .first->second;
    if (block->bytes > holder.largest_bytes)
      holder.op = origin.op, holder.largest_bytes = block->bytes;
    holder.bytes += block->bytes;
    ++holder.blocks;
    known_bytes += block->bytes;
  }
  std::vector<MemoryHolder> holders;
  holders.reserve(by_line.size() + 1);
  for (const auto& [line, holder] : by_line) holders.push_back(holder);
  if (known_bytes < peak.allocated_bytes)
    holders.push_back({.bytes = peak.allocated_bytes - known_bytes});
  std::ranges::stable_sort(holders, std::greater(), &MemoryHolder::bytes);
  return holders;
}

void add_peaks(const std::vector<Block>& all, const Process& process, bool is_pytorchs,
               const Timeline& timeline, std::vector<MemoryPeak>& peaks) {
  std::map<uint32_t, std::vector<Block>> by_gpu;
  for (const Block& block : all) by_gpu[block.gpu].push_back(block);
  for (const auto& [gpu, blocks] : by_gpu) {
    const Block* const peak = peak_of(blocks, process);
    if (peak == nullptr) continue;
    // Of PyTorch's blocks, nothing is known while recording is off.
    uint64_t since_ns = 0;
    for (const Span& pause : process.pauses) {
      if (is_pytorchs && pause.end_ns <= peak->time_ns) since_ns = pause.end_ns;
    }
    peaks.push_back({&process, gpu, is_pytorchs, peak->time_ns, peak->allocated_bytes,
                     std::ranges::max(blocks, {}, &Block::reserved_bytes).reserved_bytes,
                     holders_at(*peak, blocks, since_ns, timeline)});
  }
}

}  // namespace

const Block* peak_of(std::span<const Block> blocks, const Process& process) {
  const Block* peak = nullptr;
  for (const Block& block : blocks) {
    const uint64_t until_ns = &block == &blocks.back() ? std::max(block.time_ns + 1, process.end_ns)
                                                       : (&block + 1)->time_ns;
    const auto pause = std::ranges::upper_bound(process.pauses, block.time_ns, {}, &Span::end_ns);
    const bool is_paused = pause != process.pauses.end() && pause->start_ns <= block.time_ns &&
                           until_ns <= pause->end_ns;
    const bool is_early = process.cut_at_start && until_ns <= process.start_ns;
    if (!is_paused && !is_early &&
        block.allocated_bytes > (peak != nullptr ? peak->allocated_bytes : 0))
      peak = &block;
  }
  return peak;
}

std::vector<MemoryPeak> find_memory_peaks(const Timeline& timeline) {
  std::vector<MemoryPeak> peaks;
  for (const Process& process : timeline.processes) {
    add_peaks(process.blocks, process, true, timeline, peaks);
    if (!process.lacks_allocations)
      add_peaks(timeline.device_blocks(process), process, false, timeline, peaks);
  }
  return peaks;
}

}  // namespace warpglass::analysis::timeline
