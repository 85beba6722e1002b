#pragma once

#include <map>
#include <mutex>
#include <set>

#include "collect/core/recording.h"

namespace warpglass::collect {

// Copies of the cubins that the driver has loaded, by CUPTI's checksum, until one is needed in the
// profile or unloaded. Safe to share between threads.
class LoadedCubins {
 public:
  explicit LoadedCubins(Recording& recording) : recording_(recording) {}

  void add(uint32_t module, uint32_t id, ByteView cubin);
  void remove(uint32_t module);
  // The one that was loaded last of those that define this kernel; 0 if there is none.
  uint32_t find(const std::string& symbol);
  // Writes it to the profile, unless that was done.
  void use(uint32_t id);

 private:
  struct Module {
    uint32_t id;
    Bytes cubin;
  };

  Recording& recording_;
  std::mutex mutex_;
  std::map<uint32_t, Module, std::greater<>> modules_;
  std::set<uint32_t> written_;
};

}  // namespace warpglass::collect
