#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/disk_cache.h"

namespace warpglass::binary {

// The text of each instruction, by the index of its section.
using Listings = std::map<uint32_t, std::vector<std::string>>;

// Keeps a cubin's listings in $XDG_CACHE_HOME/warpglass/code, under the hash of its bytes. A
// missing, damaged or unwritable cache only costs time.
class ListingCache {
 public:
  static constexpr uint64_t kMaxBytes = 256 << 20;  // beyond it, the least recently used go

  explicit ListingCache(ByteView cubin);

  [[nodiscard]] Listings load() const;
  void store(const Listings& listings) const;

 private:
  DiskCache files_{"code", ".listing1", kMaxBytes};  // a new header or encoding takes a new number
  std::string name_;
};

}  // namespace warpglass::binary
