#pragma once

#include <cuda_runtime_api.h>

// Each launches one kernel.
void launch_tick(cudaStream_t stream = nullptr);
void launch_pause(unsigned milliseconds, cudaStream_t stream = nullptr);
// Unlike a pause, it takes longer while other processes have the GPU.
void launch_work(unsigned steps);
void launch_fault();
void launch_long_name();
