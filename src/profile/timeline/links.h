#pragma once

#include <set>

#include "profile/timeline/timeline.h"

// What joins the tracks of a process. They must be arranged.
namespace warpglass::profile::timeline {

// Links calls and their work. `details` are pairs of a correlation and a detail for its call.
void link_calls(Process& process, const std::vector<std::pair<uint32_t, uint32_t>>& details);

// Gives each range and library call its load, and adds the projected tracks. Work belongs to the
// ranges that were open when its call began: the push/pop ranges and library calls of the call's
// thread, and the start/end ranges of any thread. The work of PyTorch's autograd threads also
// belongs to the push/pop ranges of the thread for which they work. `with_ranges` are the threads
// in which the program itself pushes ranges. Only work that starts in the stretch counts.
void project_ranges(Process& process, const std::set<uint32_t>& with_ranges, Span stretch);

}  // namespace warpglass::profile::timeline
