#pragma once

#include <bitset>
#include <mutex>
#include <unordered_map>

#include "collect/core/recording.h"
#include "format/settings.h"
#include "format/timeline/records.h"

namespace warpglass::collect::timeline {

// Applies --kernel, --exclude, --nvtx, --launch-skip and --launch-count to the kernels' records.
class KernelChoice {
 public:
  KernelChoice(const format::Selection& selection, Recording& recording);

  // The call was made inside the range that --nvtx names. Any thread may say so.
  void note_in_range(format::timeline::Correlation correlation);
  // For one thread at a time. It notes each name in the recording.
  bool keeps(const format::timeline::Kernel& kernel, const char* symbol);

 private:
  static constexpr uint32_t kCallsInPage = 4096;

  bool was_in_range(format::timeline::Correlation correlation);

  format::Selection selection_;
  Recording& recording_;
  format::KernelFilter filter_;
  std::unordered_map<format::timeline::NameId, bool> matches_;
  uint64_t matched_ = 0;
  std::mutex in_range_mutex_;
  std::unordered_map<uint32_t, std::bitset<kCallsInPage>> in_range_;
};

}  // namespace warpglass::collect::timeline
