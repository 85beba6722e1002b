#pragma once

#include "profile/call_tree.h"
#include "profile/lanes.h"

namespace warpglass::profile {

struct WarpPlace {
  uint32_t process = 0;  // an index into Profile::processes
  uint32_t context = 0;
  uint32_t launch = 0;
  uint32_t block = 0;
  uint32_t warp = 0;
  uint32_t sm = 0;
  FunctionId kernel = kUnknownFunction;
};

struct ThreadTotals {
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  uint64_t active_ns = 0;
  uint64_t calls = 0;
  bool exited = false;  // if not, its warp's records end before it does
};

// Sees each thread's timeline as the replay finds it: a warp's changes in order, those of different
// warps in no order. A time is the warp's start, counted from Profile::origin_ns, plus its
// corrected clock.
class ThreadObserver {
 public:
  virtual ~ThreadObserver() = default;

  // From `time_ns` on, `lanes` are in `node`, which is kNoNode once they have ended.
  virtual void on_context_change(const WarpPlace& /*warp*/, LaneMask /*lanes*/,
                                 uint64_t /*time_ns*/, const CallTree& /*tree*/, NodeId /*node*/) {}

  virtual void on_thread_end(const WarpPlace& /*warp*/, uint32_t /*lane*/,
                             const ThreadTotals& /*totals*/) {}
};

}  // namespace warpglass::profile
