// Each kernel's name begins with what it can do besides computing.
#include <cstdio>

#define KERNEL extern "C" __global__ void

KERNEL polls_volatile(volatile int* flag) {
  while (*flag == 0) {
  }
}

KERNEL polls_acquiring(int* flag) {
  for (int value = 0; value == 0; __nanosleep(100)) {
    asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
  }
}

KERNEL polls_by_adding_nothing(unsigned* flag) {
  while (atomicAdd(flag, 0) == 0) {
  }
}

KERNEL polls_by_or(unsigned long long* flags) {
  while (atomicOr_system(flags + threadIdx.x, 0) == 0) {
  }
}

KERNEL polls_by_adding_no_float(float* flag) {
  while (atomicAdd(flag, 0.0f) == 0) {
  }
}

KERNEL polls_by_comparing(int* lock) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
}

KERNEL polls_by_swapping(int* lock) {
  while (atomicExch(lock, 1) != 0) {
  }
}

KERNEL polls_by_setting_a_bit(unsigned* lock) {
  while ((atomicOr(lock, 1) & 1) != 0) {
  }
}

KERNEL polls_by_maximum(int* flag) {
  while (atomicMax(flag, -1) <= 0) {
  }
}

KERNEL polls_a_semaphore(int* count) {
  while (atomicSub(count, 1) <= 0) atomicAdd(count, 1);
}

KERNEL polls_a_semaphore_and_counts(int* count, int* tries) {
  while (atomicSub(count, 1) <= 0) {
    atomicAdd(count, 1);
    ++tries[threadIdx.x];
  }
}

KERNEL polls_by_maximum_and_sleeps(int* flag, int* tries) {
  for (; atomicMax(flag, -1) <= 0; __nanosleep(100)) ++tries[threadIdx.x];
}

KERNEL polls_by_maximum_and_counts(int* flags, int* tries) {
  while (atomicMax(flags + threadIdx.x, -1) <= 0) ++tries[threadIdx.x];
}

KERNEL plain_relaxes_edges(int* distances, const int* ends, int count, int* changed) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    if (atomicMin(distances + ends[i], i) > i) changed[i] = 1;
  }
}

KERNEL polls_a_bit_and_counts(unsigned* lock, int* tries) {
  while ((atomicOr(lock, 1) & 1) != 0) ++tries[threadIdx.x];
}

KERNEL polls_a_bit_by_comparing(unsigned* lock) {
  for (unsigned found = 0, expected = 1; found != expected;) {
    expected = found & ~1U;
    found = atomicCAS(lock, expected, expected | 1);
  }
}

KERNEL plain_multiplies_without_a_lock(int* product, float factor) {
  for (int found = *product, expected = ~found; found != expected;) {
    expected = found;
    found = atomicCAS(product, expected, __float_as_int(factor * __int_as_float(expected)));
  }
}

KERNEL polls_behind_a_fence(int* flag) {
  while (*flag == 0) __threadfence_system();
}

__device__ __noinline__ int peek(volatile int* flag) { return *flag; }

KERNEL polls_in_a_callee(int* flag) {
  while (peek(flag) == 0) {
  }
}

KERNEL plain_peeks_once(int* flag) { flag[1] = peek(flag); }

KERNEL plain_sums(const float* values, int count, float* total) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) atomicAdd(total, values[i]);
}

KERNEL plain_takes_slots(int* slots, int count, unsigned* next) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) slots[atomicAdd(next + i % 7, 1)] = i;
}

KERNEL plain_stores_by_swapping(unsigned long long* slots, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) atomicExch(slots + i % 7, i);
}

namespace wrapped::cub {
struct Tile;
__global__ void DeviceScanKernel(volatile int* status) {
  while (*status == 0) {
  }
}
__global__ void for_each(volatile int* flag) {
  while (*flag == 0) {
  }
}
}  // namespace wrapped::cub

__global__ void await_tile(wrapped::cub::Tile* /*tile*/, volatile int* flag) {
  while (*flag == 0) {
  }
}

KERNEL prints_lines(int count) {
  for (int i = 0; i < count; ++i) printf("%d\n", i);
}

KERNEL heap_allocates(void** result) { *result = malloc(64); }

KERNEL surface_writes(cudaSurfaceObject_t surface) { surf2Dwrite(1, surface, 0, 0); }

KERNEL surface_adds(cudaSurfaceObject_t surface) {
  asm volatile("sured.b.add.1d.u32.trap [%0, {0}], 1;" ::"l"(surface));
}

KERNEL plain_reads_a_surface(cudaSurfaceObject_t surface, int* result) {
  *result = surf2Dread<int>(surface, 0, 0);
}
