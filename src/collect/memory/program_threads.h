#pragma once

// Tells the program's threads, which could write to managed memory, from NVIDIA's and ours.
namespace warpglass::collect {

// From now on, the threads that CUPTI and the driver start get the collector's name. CUPTI's would
// otherwise have the program's.
void adopt_threads_of_nvidia();
// Whether the program has a thread besides the calling one. Ours and the driver's do not count.
bool program_has_other_threads();

}  // namespace warpglass::collect
