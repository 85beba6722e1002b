#pragma once

#include "collect/core/mode.h"

// The whole life of the collector in a process. It runs one recording at a time.
namespace warpglass::collect {

// Subscribes to CUPTI, starts the mode, and sees to it that the mode is finished however the
// process ends. `is_late` is for a call from anywhere but within cuInit. Gives whether it records.
bool start_collector(format::Settings settings, const ModeType& type, bool is_late);

// Finishes the recording, and leaves CUPTI. Work that is still running may be a loss. Gives
// false if there was none.
bool stop_collector() noexcept;

// Turns the switch of cudaProfilerStart and cudaProfilerStop.
void switch_collector(bool on) noexcept;

// Waits for the work of all contexts that can be found, but not for ever.
void await_all_work() noexcept;

// Ends CUPTI if an earlier user has not left it. No other thread may be calling CUDA. It does
// nothing during a recording. Throws Error if there is no CUPTI.
void free_cupti();

// For NVTX.
void note_stream_name(CUstream stream, const std::string& name) noexcept;

}  // namespace warpglass::collect
