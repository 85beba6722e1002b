#pragma once

#include "base/flat_map.h"
#include "profile/host/contexts.h"
#include "profile/timeline/timeline.h"

namespace warpglass::profile::host {

// Makes the program's ranges levels of its contexts. Where a range was opened is not recorded, so
// it stands below the innermost function that all of its stacks share. Numbers in names are left
// out, so that "step 1" and "step 2" are one range.
class RangeContexts {
 public:
  explicit RangeContexts(Contexts& contexts) : contexts_(contexts) {}

  // For each stretch, before its stacks are noted.
  void read_ranges(const timeline::Timeline& timeline, const timeline::Process& process);

  // Gives the ranges that the thread was in when it had this stack.
  ContextId note(ContextId stack, uint32_t thread, uint64_t time_ns);
  // The stack with those ranges in it. All stacks must have been noted.
  ContextId place(ContextId stack, ContextId ranges);

 private:
  ContextId root_of(ContextId stack) const;
  ContextId host_of(ContextId ranges, ContextId root) const;

  Contexts& contexts_;
  // By thread, and then by the time from which on they hold.
  std::map<uint32_t, std::vector<std::pair<uint64_t, ContextId>>> changes_;
  // By ranges and outermost function, since Python's stacks and cut ones do not start at `main`.
  std::map<std::pair<ContextId, ContextId>, ContextId> shared_by_stacks_;
  FlatSet noted_;  // each pair of ranges and a stack
};

}  // namespace warpglass::profile::host
