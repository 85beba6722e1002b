#include "collect/capture/residence.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "cuda/driver.h"
#include "format/capture/records.h"

namespace warpglass::collect {
namespace {

struct PageRun {
  CUdeviceptr begin;
  CUdeviceptr end;
  bool is_on_host;
};

// A managed page is mapped in the process only while the host has it.
std::vector<PageRun> page_runs(CUdeviceptr begin, CUdeviceptr end) {
  const auto page = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  const uint64_t first = begin / page * page;
  std::vector<unsigned char> states(round_up(end - first, page) / page);
  mincore(reinterpret_cast<void*>(first), end - first, states.data());
  std::vector<PageRun> runs;
  for (size_t at = 0; at < states.size(); ++at) {
    const bool is_on_host = (states[at] & 1) != 0;
    if (runs.empty() || runs.back().is_on_host != is_on_host)
      runs.push_back({std::max<uint64_t>(first + at * page, begin), 0, is_on_host});
    runs.back().end = std::min<uint64_t>(first + (at + 1) * page, end);
  }
  return runs;
}

}  // namespace

std::vector<Region> parts_by_residence(const Region& region) {
  if (region.kind != Region::Kind::kManaged) return {region};
  std::vector<Region> parts;
  for (const auto& block : format::capture::blocks_of({{region.begin, region.size}})) {
    const std::vector<PageRun> runs = page_runs(block.address, block.address + block.size);
    const bool is_on_host = std::ranges::any_of(runs, &PageRun::is_on_host);
    const Region::Kind kind = is_on_host ? Region::Kind::kPinned : Region::Kind::kManaged;
    if (parts.empty() || parts.back().kind != kind) parts.push_back({block.address, 0, kind});
    parts.back().size += block.size;
  }
  return parts;
}

void read_in_place(Region::Kind kind, CUdeviceptr address, std::span<uint8_t> bytes,
                   CUstream stream) {
  if (kind != Region::Kind::kManaged) return cuda::read_from_gpu(address, bytes, stream);
  for (const auto& [begin, end, is_on_host] : page_runs(address, address + bytes.size())) {
    const std::span part = bytes.subspan(begin - address, end - begin);
    if (is_on_host) std::memcpy(part.data(), reinterpret_cast<const void*>(begin), part.size());
    if (!is_on_host) cuda::read_from_gpu(begin, part, stream);
  }
}

}  // namespace warpglass::collect
