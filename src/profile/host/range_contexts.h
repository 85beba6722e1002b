#pragma once

#include "profile/host/contexts.h"
#include "profile/timeline/timeline.h"

namespace warpglass::profile::host {

// The program's ranges as the outermost levels of its contexts. Numbers in their names are left
// out, so that "step 1" and "step 2" are one context.
class RangeContexts {
 public:
  RangeContexts(const timeline::Timeline& timeline, const timeline::Process& process,
                Contexts& contexts);

  // The context below the ranges that the thread was in at that time of the timeline.
  ContextId within_ranges(ContextId context, uint32_t thread, uint64_t time_ns) const;

 private:
  Contexts& contexts_;
  // By thread, and then by the time from which on they hold.
  std::map<uint32_t, std::vector<std::pair<uint64_t, ContextId>>> changes_;
};

}  // namespace warpglass::profile::host
