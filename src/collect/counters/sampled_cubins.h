#pragma once

#include <set>

#include "collect/core/loaded_code.h"
#include "collect/core/recording.h"

namespace warpglass::collect {

// Knows the loaded cubins by the checksums that CUPTI's samples carry, and writes those that are
// needed to the profile. Safe to share between threads.
class SampledCubins {
 public:
  SampledCubins(LoadedCode& code, Recording& recording) : code_(code), recording_(recording) {}

  void note_checksum(uint32_t module, uint32_t checksum);
  // The one that was loaded last of those that define this kernel; 0 if there is none.
  uint32_t find(const std::string& symbol);
  // Writes the one that holds this kernel, unless that was done.
  void use(const std::string& symbol, uint32_t checksum);

 private:
  LoadedCode& code_;
  Recording& recording_;
  std::mutex mutex_;
  std::map<uint32_t, uint32_t> checksums_;  // by module
  std::set<uint32_t> written_;
};

}  // namespace warpglass::collect
