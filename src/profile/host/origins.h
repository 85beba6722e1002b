#pragma once

#include "format/python/records.h"
#include "profile/host/host.h"
#include "profile/timeline/timeline.h"

namespace warpglass::profile::host {

// Joins a process's timeline with its native stacks, its Python stacks and its ranges. Its work is
// added to the threads' contexts; its calls, work and allocations get their origins; and Python's
// samples become a track. `python` is empty for a process that has none.
void join_origins(timeline::Process& traced, Process& process, const format::python::Batch& python,
                  Host& host, timeline::Timeline& timeline);

}  // namespace warpglass::profile::host
