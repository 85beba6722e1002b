#include <utility>

#include "case_kernels.h"

extern "C" __global__ void tick() {}

extern "C" __global__ void take_time(unsigned milliseconds) {
  for (unsigned step = 0; step < milliseconds; ++step) {
    unsigned long long start;
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do {
      asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    } while (now - start < 1'000'000);
  }
}

extern "C" __global__ void work(unsigned steps) {
  float value = threadIdx.x;
  for (unsigned step = 0; step < steps; ++step)
    asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(value));
  if (value < 0) __trap();
}

extern "C" __global__ void fault(int* nowhere) { *nowhere = 1; }

template <typename Numbers>
__global__ void long_name() {}

void launch_tick(cudaStream_t stream) { tick<<<1, 32, 0, stream>>>(); }

void launch_pause(unsigned milliseconds, cudaStream_t stream) {
  take_time<<<1, 1, 0, stream>>>(milliseconds);
}

void launch_work(unsigned steps) { work<<<528, 512>>>(steps); }

void launch_fault() { fault<<<1, 1>>>(nullptr); }

void launch_long_name() {
  long_name<std::make_index_sequence<800>><<<dim3(2, 3, 4), dim3(8, 2), 512>>>();
}
