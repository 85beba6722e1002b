#include "collect/capture/memory_before.h"

#include <algorithm>

#include "base/error.h"
#include "collect/capture/residence.h"
#include "collect/memory/reach.h"

namespace warpglass::collect {
namespace {

constexpr size_t kArenaStepBytes = 32 << 20;
// Of the limit, this part may go to memory that only follows what a pointer leads to.
constexpr size_t kFollowingPart = 8;
constexpr size_t kBlocksAtOnce = 8;

}  // namespace

MemoryBefore::MemoryBefore(const Request& request, CaptureTools& tools)
    : tools_(tools), most_bytes_(request.most_bytes) {
  const std::vector<Region> regions = with_arenas_cut(
      request.regions, most_bytes_,
      std::min(kArenaStepBytes, round_up(most_bytes_ / 64, format::capture::kBlockBytes)));
  std::vector<uint64_t> roots = starts_after_shifted(regions, request.roots);
  roots.insert(roots.end(), request.roots.begin(), request.roots.end());
  const std::vector<uint64_t> scanned = find_reach(
      regions, roots, [](const Region&) { return true; },
      [&](std::span<const Region> more) { return scan(more, regions); });
  std::vector<uint64_t> pointers = scanned;
  is_whole_ = reach_following_mappings(
      regions, std::min(most_bytes_ - bytes_, most_bytes_ / kFollowingPart), pointers);
  for (size_t index = 0; index < regions.size(); ++index) {
    if (pointers[index] != 0) reached_.push_back(regions[index]);
    if (pointers[index] != scanned[index]) gpu_parts_.push_back(regions[index]);
  }
  std::ranges::sort(gpu_parts_, {}, &Region::begin);
  copy_.emplace(gpu_parts_, tools.stream, SIZE_MAX, request.place);
  // Copying fills L2 with lines that the launch would have to write back, and reading clears those.
  tools.survey.checksums(gpu_parts_);
}

void MemoryBefore::count(size_t bytes) {
  if ((bytes_ += bytes) <= most_bytes_) return;
  fail("it can reach more than {} MiB of memory. --max-size raises that limit", most_bytes_ >> 20);
}

std::vector<uint64_t> MemoryBefore::scan(std::span<const Region> scanned,
                                         std::span<const Region> targets) {
  for (const Region& region : scanned) count(region.size);
  std::vector<Region> surveyed;
  std::vector<uint64_t> from_host(targets.size());
  for (const Region& region : scanned) {
    for (const Region& part : parts_by_residence(region)) {
      const bool gpu_can_read = part.kind != Region::Kind::kPinned &&
                                (part.kind != Region::Kind::kForeign || part.is_mapped);
      if (gpu_can_read) {
        surveyed.push_back(part);
        continue;
      }
      Bytes& bytes = host_parts_[part.begin] = Bytes(part.size);
      read_in_place(region.kind, part.begin, bytes, tools_.stream);
      const size_t unaligned = std::min<size_t>(-part.begin % sizeof(uint64_t), part.size);
      find_pointers(ByteView(bytes).subspan(unaligned), targets, from_host);
    }
  }
  gpu_parts_.insert(gpu_parts_.end(), surveyed.begin(), surveyed.end());
  std::vector<uint64_t> pointers = tools_.survey.pointers(surveyed, targets);
  std::ranges::transform(pointers, from_host, pointers.begin(), std::ranges::max);
  return pointers;
}

void MemoryBefore::read(CUdeviceptr address, std::span<uint8_t> bytes) const {
  if (const auto next = host_parts_.upper_bound(address); next != host_parts_.begin()) {
    const auto& [begin, part] = *std::prev(next);
    if (address - begin < part.size()) {
      std::copy_n(&part[address - begin], bytes.size(), bytes.begin());
      return;
    }
  }
  copy_->read(address, bytes);
}

// It goes through a few buffers, since fresh memory costs more than the copying does.
void MemoryBefore::save(const format::capture::Capture& described, bool has_ended,
                        format::capture::CaptureWriter& file, WorkerPool& pool) const {
  const std::vector<format::capture::Block> blocks = blocks_of(described.regions);
  std::array<Bytes, kBlocksAtOnce> before;
  std::array<Bytes, kBlocksAtOnce> after;
  for (size_t first = 0; first < blocks.size(); first += kBlocksAtOnce) {
    const size_t count = std::min(kBlocksAtOnce, blocks.size() - first);
    for (size_t at = 0; at < count; ++at) {
      const auto& [address, size, region] = blocks[first + at];
      before[at].resize(size);
      read(address, before[at]);
      if (!has_ended) continue;
      after[at].resize(size);
      read_in_place(reached_[region].kind, address, after[at], tools_.stream);
    }
    pool.run(count, [&](size_t at, unsigned) {
      file.add_block(blocks[first + at].address, before[at], after[at]);
    });
  }
}

}  // namespace warpglass::collect
