#include "analysis/timeline/memory_peaks.h"

namespace warpglass::analysis::timeline {
namespace {

std::vector<MemoryHolder> holders_at(const Block& peak, const FlatMap<Block>& last_at,
                                     uint64_t since_ns, const Timeline& timeline) {
  std::vector<const Block*> living;
  for (const auto& [address, block] : last_at) {
    if (block.bytes != 0 && block.time_ns >= since_ns) living.push_back(&block);
  }
  std::ranges::sort(living, {}, &Block::address);
  std::map<std::pair<CodeLine, bool>, MemoryHolder> by_line;
  uint64_t known_bytes = 0;
  for (const Block* block : living) {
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

bool is_while_recording(Span held, const Process& process) {
  const auto pause = std::ranges::upper_bound(process.pauses, held.start_ns, {}, &Span::end_ns);
  const bool is_paused = pause != process.pauses.end() && pause->start_ns <= held.start_ns &&
                         held.end_ns <= pause->end_ns;
  return !is_paused && !(process.cut_at_start && held.end_ns <= process.start_ns);
}

}  // namespace

void MemoryPeakFinder::Pool::apply(std::span<const Block> blocks) {
  for (const Block& block : blocks) {
    Block& last = last_at[block.address];
    living += (block.bytes != 0 ? 1 : 0) - (last.bytes != 0 ? 1 : 0);
    last = block;
  }
}

void MemoryPeakFinder::Pool::settle(const Timeline& timeline) {
  if (pending.empty()) return;
  const Process& process = *peak.process;
  const std::span<const Block> blocks(pending.data(),
                                      pending.size() - (timeline.is_last_stretch() ? 0 : 1));
  size_t to_peak = 0;
  for (size_t at = 0; at < blocks.size(); ++at) {
    const Block& block = blocks[at];
    peak.reserved_bytes = std::max(peak.reserved_bytes, block.reserved_bytes);
    if (block.allocated_bytes <= peak.allocated_bytes) continue;
    const uint64_t until_ns = at + 1 == pending.size() ? std::max(block.time_ns + 1, process.end_ns)
                                                       : pending[at + 1].time_ns;
    if (!is_while_recording({block.time_ns, until_ns}, process)) continue;
    peak.allocated_bytes = block.allocated_bytes;
    peak.time_ns = block.time_ns;
    to_peak = at + 1;
  }
  apply(blocks.first(to_peak));
  if (to_peak != 0) {
    // Of PyTorch's blocks, nothing is known while recording is off.
    uint64_t since_ns = 0;
    for (const Span& pause : process.pauses) {
      if (peak.is_pytorchs && pause.end_ns <= peak.time_ns) since_ns = pause.end_ns;
    }
    peak.holders = holders_at(blocks[to_peak - 1], last_at, since_ns, timeline);
  }
  if (timeline.is_last_stretch()) return;
  apply(blocks.subspan(to_peak));
  pending.erase(pending.begin(), pending.end() - 1);
  // Most addresses are used again, so the freed ones are kept until they are many.
  constexpr size_t kFreedKept = 8192;
  if (last_at.size() <= 2 * living + kFreedKept) return;
  FlatMap<Block> kept;
  for (const auto& entry : last_at) {
    if (entry.second.bytes != 0) kept.insert(entry);
  }
  last_at = std::move(kept);
}

void MemoryPeakFinder::add_stretch(const Timeline& timeline) {
  timeline_ = &timeline;
  processes_.resize(timeline.processes.size());
  for (const Process& process : timeline.processes) {
    if (process.file == kNone) continue;
    OfProcess& state = processes_[timeline.place_of(process)];
    const auto add = [&](std::span<const Block> blocks, bool is_pytorchs) {
      Pool* pool = nullptr;
      for (const Block& block : blocks) {
        if (pool == nullptr || pool->peak.gpu != block.gpu)
          pool =
              &state.pools
                   .try_emplace({!is_pytorchs, block.gpu}, Pool{{&process, block.gpu, is_pytorchs}})
                   .first->second;
        pool->pending.push_back(block);
      }
    };
    add(process.blocks, true);
    const std::vector<Block> device_blocks = state.device_blocks.of_stretch(timeline, process);
    if (!process.lacks_allocations) add(device_blocks, false);
    for (auto& [key, pool] : state.pools) pool.settle(timeline);

    state.all_gpus.peak.process = &process;
    for (const Block& block : device_blocks) {
      state.held_bytes[block.gpu] = block.allocated_bytes;
      Block& sum = state.all_gpus.pending.emplace_back(Block{block.time_ns});
      for (const auto& [gpu, bytes] : state.held_bytes) sum.allocated_bytes += bytes;
    }
    state.all_gpus.settle(timeline);
  }
}

std::vector<MemoryPeak> MemoryPeakFinder::peaks() const {
  std::vector<MemoryPeak> all;
  for (const OfProcess& process : processes_) {
    for (const auto& [key, pool] : process.pools) {
      if (pool.peak.allocated_bytes != 0) all.push_back(pool.peak);
    }
  }
  return all;
}

uint64_t MemoryPeakFinder::peak_device_bytes(const Process& process) const {
  return process.file == kNone
             ? 0
             : processes_[timeline_->place_of(process)].all_gpus.peak.allocated_bytes;
}

}  // namespace warpglass::analysis::timeline
