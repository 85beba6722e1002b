#pragma once

#include "base/disk_cache.h"

namespace warpglass::view {

// Keeps what is slow to work out from a profile. An entry is used only by the same program for the
// same files.
class Cache {
 public:
  // Past this, the entries that were used longest ago are removed.
  static constexpr uint64_t kMaxBytes = uint64_t{4} << 30;

  // `inputs` are the files and folders that entries depend on.
  // `choice` tells apart the parts of them that can be shown.
  explicit Cache(const std::vector<std::filesystem::path>& inputs, const std::string& choice = "");

  [[nodiscard]] MappedBytes get(const std::string& name, const EntryMaker& make) const {
    return files_.get(fingerprint_ + "-" + name, make);
  }

 private:
  DiskCache files_{"", ".index", kMaxBytes};
  std::string fingerprint_;
};

}  // namespace warpglass::view
