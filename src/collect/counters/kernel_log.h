#pragma once

#include <optional>
#include <vector>

#include "collect/core/kernel_run.h"
#include "collect/core/launch_names.h"

// Which kernels a call to the driver ran, in their order, from CUPTI's activity records; there is
// no other way to learn that of a graph. While the log is on, kernels run one at a time, since the
// records for concurrent kernels would distort the counters.
namespace warpglass::collect {

// `with_functions` lets the sampler see the functions of separately compiled code.
void set_up_kernel_log(bool with_functions);
void switch_kernel_log(bool on);
// The kernels of a call, or else of the only launch since the last time, once they have ended. It
// forgets all others.
std::vector<KernelRun> take_kernel_runs(std::optional<uint32_t> correlation_id,
                                        const LaunchedWork& work, LaunchNames& names);

}  // namespace warpglass::collect
