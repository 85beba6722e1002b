#pragma once

#include <cuda.h>

#include <mutex>
#include <set>
#include <vector>

#include "collect/core/names.h"

namespace warpglass::collect::timeline {

// The program's living contexts. Safe to share.
class Contexts {
 public:
  struct Entry {
    CUcontext context = nullptr;
    uint32_t gpu = 0;
    uint32_t maker = 0;  // the thread, until take_new() has given it
  };

  // These two come from within the driver, which they must not call.
  void add(CUcontext context, uint32_t gpu);
  // Gives whether take_new() had given it.
  bool remove(CUcontext context);

  // Those that this thread has made since its last call. It adds their GPUs to `names`.
  std::vector<Entry> take_new(Names& names);
  [[nodiscard]] bool any();
  // Waits for the work that the program left running, but not for long.
  void let_work_end();

 private:
  std::mutex mutex_;
  std::vector<Entry> entries_;
  std::set<uint32_t> described_;
};

}  // namespace warpglass::collect::timeline
