#include "collect/memory/pageable_memory.h"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace warpglass::collect {

std::vector<Region> with_pageable_memory(const std::vector<Region>& regions) {
  std::vector<Region> all = regions;
  const auto add = [&](uint64_t begin, uint64_t end) {
    if (begin < end) all.push_back({begin, end - begin, Region::Kind::kPageable, begin});
  };
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    uint64_t begin = 0;
    uint64_t end = 0;
    char dash = 0;
    std::string access;
    std::istringstream(line) >> std::hex >> begin >> dash >> end >> access;
    if (!access.starts_with("rw") || line.find(" /dev/nvidia") != std::string::npos) continue;
    for (auto known = std::ranges::upper_bound(regions, begin, {}, &Region::end);
         known != regions.end() && known->begin < end; ++known) {
      add(begin, known->begin);
      begin = known->end();
    }
    add(begin, end);
  }
  std::ranges::sort(all, {}, &Region::begin);
  return all;
}

// Another thread may unmap it at any time.
Bytes read_own_memory(uint64_t address, size_t size) {
  Bytes bytes(size);
  const iovec to{bytes.data(), size};
  const iovec from{reinterpret_cast<void*>(address), size};
  bytes.resize(std::max<ssize_t>(process_vm_readv(getpid(), &to, 1, &from, 1, 0), 0));
  return bytes;
}

}  // namespace warpglass::collect
