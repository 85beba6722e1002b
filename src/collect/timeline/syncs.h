#pragma once

#include <mutex>
#include <vector>

#include "collect/core/driver_call.h"
#include "cuda/cupti_library.h"
#include "format/timeline/records.h"

namespace warpglass::collect::timeline {

// The driver's calls that wait, seen through callbacks. CUPTI has records for them too, but with
// those switched on each launch takes 0.3 us longer. Safe to share.
class Syncs {
 public:
  using Sync = format::timeline::Sync;

  explicit Syncs(const cuda::Cupti& cupti);

  void on_call(const DriverCall& call, bool is_recording);
  std::vector<Sync> take();

 private:
  CUptiResult (*context_id_)(CUcontext, uint32_t*);
  CUptiResult (*device_id_)(CUcontext, uint32_t*);
  CUptiResult (*stream_id_)(CUcontext, CUstream, uint8_t, uint32_t*);
  std::mutex mutex_;
  std::vector<Sync> ended_;
};

}  // namespace warpglass::collect::timeline
