#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/bytes.h"

namespace warpglass {

// Read-only bytes that stay mapped for as long as a copy of this lives.
struct MappedBytes {
  ByteView bytes;
  std::shared_ptr<const void> mapping;
};

using ByteSink = std::function<void(ByteView)>;
// Writes an entry, and says whether it took long enough to be worth keeping.
using EntryMaker = std::function<bool(const ByteSink&)>;

// Keeps results that are slow to work out between runs, in $XDG_CACHE_HOME/warpglass. Several
// processes may use it at once. A folder that is missing or cannot be written only costs time.
class DiskCache {
 public:
  // Past `most_bytes` in files of this extension, those that were used longest ago are removed.
  DiskCache(const char* subfolder, std::string extension, uint64_t most_bytes);

  [[nodiscard]] std::optional<MappedBytes> find(const std::string& name) const;
  // Replaces any entry of that name. Gives nothing if it cannot be written.
  std::optional<MappedBytes> store(const std::string& name, const EntryMaker& make) const;
  // Finds the entry, or else makes it: in memory, if it cannot be stored.
  [[nodiscard]] MappedBytes get(const std::string& name, const EntryMaker& make) const;

 private:
  void trim() const;

  std::filesystem::path folder_;  // empty if the user has no home
  std::string extension_;
  uint64_t most_bytes_;
};

}  // namespace warpglass
