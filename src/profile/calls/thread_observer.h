#pragma once

#include "profile/calls/call_tree.h"
#include "profile/calls/lanes.h"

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
  uint64_t path_wait_ns = 0;  // for other lanes; the rest of its warp's time, it had finished
  uint64_t calls = 0;
  bool exited = false;  // if not, its warp's records end before it does
};

struct WarpTotals {
  LaneMask launched = 0;
  uint64_t start_ns = 0;
  uint64_t clock_ns = 0;    // its life on the corrected clock
  uint64_t elapsed_ns = 0;  // its life on the GPU's own clock
};

// Sees each thread's timeline as the replay finds it: a warp's changes in order, those of different
// warps in no order. A time is the warp's start, counted from Profile::origin_ns, plus its
// corrected clock. A WarpPlace keeps its address until its warp has ended.
class ThreadObserver {
 public:
  virtual ~ThreadObserver() = default;

  // From `time_ns` on, `lanes` are in `node`, which is kNoNode once they have ended.
  virtual void on_context_change(const WarpPlace& /*warp*/, LaneMask /*lanes*/,
                                 uint64_t /*time_ns*/, const CallTree& /*tree*/, NodeId /*node*/) {}

  // Once for each record: `lanes` ran in `node` up to it. `clock_ns` counts from the warp's start.
  // Lanes that ran together in different nodes have a call for each node, with the same times.
  virtual void on_lanes_ran(const WarpPlace& /*warp*/, LaneMask /*lanes*/, NodeId /*node*/,
                            uint64_t /*clock_ns*/, uint64_t /*duration_ns*/) {}

  // Some of the warp's lanes enter a phase. Its clock is then the GPU's own, and each phase's time
  // has that of one probe.
  virtual void on_phase(const WarpPlace& /*warp*/, CallSiteId /*phase*/, uint64_t /*time_ns*/,
                        uint32_t /*probe_ns*/) {}

  virtual void on_thread_end(const WarpPlace& /*warp*/, uint32_t /*lane*/,
                             const ThreadTotals& /*totals*/) {}

  virtual void on_warp_end(const WarpPlace& /*warp*/, const WarpTotals& /*totals*/) {}
};

}  // namespace warpglass::profile
