// Kernels that wait in each of the ways that --phases knows.
#include <cuda/atomic>
#include <cuda/barrier>

#include "../../../examples/pipeline/product.cuh"
#include "../../../include/warpglass/phase.cuh"

__device__ __forceinline__ void add_product(float (&sums)[4], unsigned a, unsigned b) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %4}, {%5}, "
      "{%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a), "r"(b));
}

template <bool kCopies>
__device__ __forceinline__ void multiply_staged(const uint4* input, float* output, int steps) {
  __shared__ uint4 tiles[2][128];
  float sums[4] = {};
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    uint4* const next = &tiles[(step + kCopies) % 2][threadIdx.x];
    if (kCopies) {
      asm volatile(
          "cp.async.cg.shared.global [%0], [%1], 16; cp.async.commit_group; "
          "cp.async.wait_group 1;" ::"r"(unsigned(__cvta_generic_to_shared(next))),
          "l"(input + step * 128 + threadIdx.x)
          : "memory");
    } else {
      *next = input[step * 128 + threadIdx.x];
    }
    __syncthreads();
    const uint4 operands = tiles[step % 2][threadIdx.x ^ 32];
    add_product(sums, operands.x, operands.y);
    add_product(sums, operands.z, operands.w);
  }
  for (int i = 0; i < 4; ++i) output[i * 128 + threadIdx.x] = sums[i];
}

extern "C" __global__ void copies_ahead(const uint4* input, float* output, int steps) {
  multiply_staged<true>(input, output, steps);
}

extern "C" __global__ void loads_in_step(const uint4* input, float* output, int steps) {
  multiply_staged<false>(input, output, steps);
}

// One loop serves all steps of all tiles.
extern "C" __global__ void flat_tiles(const uint4* input, float* output, int steps, int depth) {
  __shared__ uint4 tile[128];
  float sums[4] = {};
#pragma unroll 1
  for (int step = 1; step <= steps; ++step) {
    tile[threadIdx.x] = input[step * 128 + threadIdx.x];
    __syncthreads();
    add_product(sums, tile[threadIdx.x ^ 32].x, tile[threadIdx.x ^ 32].y);
    if ((step & depth) != 0) continue;
#pragma unroll
    for (int i = 0; i < 32; ++i) output[(step * 32 + i) * 128 + threadIdx.x] = sums[i % 4] * i;
  }
}

__device__ __forceinline__ void multiply_tile(float (&sums)[4], uint4* tile, uint4 loaded) {
  tile[threadIdx.x] = loaded;
  __syncthreads();
  add_product(sums, tile[threadIdx.x ^ 32].x, tile[threadIdx.x ^ 32].y);
}

extern "C" __global__ void peels_a_step(const uint4* input, float* output, int tiles, int steps) {
  __shared__ uint4 tile[128];
#pragma unroll 1
  for (int at = 0; at < tiles; ++at) {
    float sums[4] = {};
#pragma unroll 1
    for (int step = 0; step < steps; ++step)
      multiply_tile(sums, tile, input[(at * steps + step) * 128 + threadIdx.x]);
    add_product(sums, at, at);
    if (threadIdx.x >= steps) continue;
#pragma unroll
    for (int i = 0; i < 32; ++i) output[(at * 32 + i) * 128 + threadIdx.x] = sums[i % 4] * i;
  }
}

extern "C" __global__ void leaves_either_loop(const uint4* input, float* output, int steps) {
  __shared__ uint4 tile[128];
  float sums[4] = {};
  [&] {
    int step = 0;
#pragma unroll 1
    do {
      multiply_tile(sums, tile, input[step * 128 + threadIdx.x]);
      if (__syncthreads_or(sums[0] > 9)) return;
    } while (++step < steps);
#pragma unroll 1
    do {
      multiply_tile(sums, tile, input[threadIdx.x * steps + step]);
      __syncthreads();
    } while (++step < 2 * steps);
  }();
  for (int i = 0; i < 4; ++i) output[i * 128 + threadIdx.x] = sums[i];
}

extern "C" __global__ void other_waits(float* output) {
  __shared__ __align__(16) float results[128];
  asm volatile("griddepcontrol.wait;" ::: "memory");
  results[threadIdx.x] = threadIdx.x;
  asm volatile("bar.sync 3, 128;" ::: "memory");
  asm volatile(
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 512; cp.async.bulk.commit_group; "
      "cp.async.bulk.wait_group 0;" ::"l"(output),
      "r"(unsigned(__cvta_generic_to_shared(results)))
      : "memory");
  asm volatile("barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;" ::: "memory");
}

// Each half of the block lets the other go on.
extern "C" __global__ void takes_turns(float* values, int steps) {
  float value = values[threadIdx.x];
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    asm volatile("bar.sync %0, 128;" ::"r"(1 + threadIdx.x / 64) : "memory");
#pragma unroll
    for (int i = 0; i < 16; ++i) asm volatile("ex2.approx.f32 %0, %0;" : "+f"(value));
    asm volatile("bar.arrive %0, 128;" ::"r"(2 - threadIdx.x / 64) : "memory");
  }
  values[threadIdx.x] = value;
}

extern "C" __global__ void arrives_last(int threads) {
  asm volatile("bar.arrive 1, %0;" ::"r"(threads) : "memory");
}

extern "C" __global__ void library_barrier(int* output, int steps) {
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ __align__(8) char room[sizeof(Barrier)];
  Barrier& barrier = *reinterpret_cast<Barrier*>(room);
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    output[step * blockDim.x + threadIdx.x] = step;
    barrier.arrive_and_wait();
  }
}

__device__ __noinline__ float far_away(float x) { return sinf(x); }

extern "C" __global__ void calls_in_loop(float* values, int steps) {
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    values[threadIdx.x] = far_away(values[threadIdx.x ^ 1]);
    __syncthreads();
  }
}

extern "C" __global__ void asks_early(unsigned* output, unsigned barrier) {
  unsigned is_done = 0;
  asm volatile(
      "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; "
      "st.global.u32 [%2], %1; bar.sync 0; @p bar.sync 1; selp.u32 %0, 1, 0, p; }"
      : "=r"(is_done)
      : "r"(barrier), "l"(output)
      : "memory");
  output[1] = is_done;
}

extern "C" __global__ void with_names(float* values, int steps) {
  float x = threadIdx.x;
  WARPGLASS_PHASE("set-up");
  values[threadIdx.x] = x;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    __syncthreads();
    WARPGLASS_PHASE("softmax");
    x = __expf(x);
    __syncthreads();
  }
  values[threadIdx.x + 128] = x;
  WARPGLASS_PHASE("");
  values[threadIdx.x + 256] = x;
}

// Neither its loads nor its products are unrolled, so each has a loop within the product's own.
extern "C" __global__ void small_loops(const uint4* input, float* output, int steps, int size) {
  __shared__ uint4 tile[1024];
  float sums[4] = {};
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
#pragma unroll 1
    for (int at = threadIdx.x; at < size; at += blockDim.x) tile[at] = input[step * size + at];
    __syncthreads();
#pragma unroll 1
    for (int at = 0; at < size; at += 32) add_product(sums, tile[at].x, tile[at].y);
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i) output[i * 128 + threadIdx.x] = sums[i];
}

extern "C" __global__ void may_trap(int* values, int steps) {
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    __syncthreads();
    if (values[step] == 7) __trap();
    values[step + threadIdx.x] = 1;
  }
}

extern "C" __global__ void polls(int* flag, int* lock) {
  cuda::atomic_ref<int, cuda::thread_scope_device> ready(*flag);
  while (ready.load(cuda::memory_order_acquire) == 0) continue;
  __syncthreads();
  while (atomicCAS(lock, 0, 1) != 0) continue;
  flag[threadIdx.x + 1] = 1;
}

extern "C" __global__ void guarded_name(int* values, int size) {
  if (size > 3) WARPGLASS_PHASE("a");
  values[threadIdx.x] = size;
}

// An mbarrier for all of the block's threads.
__device__ __forceinline__ unsigned make_barrier() {
  __shared__ uint64_t arrived;
  const auto barrier = unsigned(__cvta_generic_to_shared(&arrived));
  if (threadIdx.x == 0)
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(blockDim.x));
  __syncthreads();
  return barrier;
}

__device__ __forceinline__ void meet_and_multiply(float (&sums)[4], unsigned barrier,
                                                  unsigned parity) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
  pipeline::await(barrier, parity);
#pragma unroll
  for (int i = 0; i < 8; ++i) add_product(sums, 0x3f80 + parity, 0x3f80 + i);
}

// One step has two products, as in attention, and the epilogue leads back to two places.
extern "C" __global__ void two_waits(float* output, int total, int steps, int every) {
  const unsigned barrier = make_barrier();
  float sums[4] = {};
#pragma unroll 1
  for (int done = 0, step = 0; done < total; ++done) {
    meet_and_multiply(sums, barrier, 0);
    meet_and_multiply(sums, barrier, 1);
    if (++step == steps) {
#pragma unroll
      for (int i = 0; i < 32; ++i) output[i * blockDim.x + threadIdx.x] = sums[i % 4] * i;
      step = 0;
      if (done % every == 0) continue;
    }
    __nanosleep(10);
  }
}

// As in cuBLAS, the step has two copies, and a tile starts at the one after the last tile's end.
extern "C" __global__ void copied_steps(float* output, int tiles, int steps) {
  const unsigned barrier = make_barrier();
  float sums[4] = {};
  int left = steps;
  int done = 0;
even:
  meet_and_multiply(sums, barrier, 0);
  if (--left == 0) goto epilogue;
odd:
  meet_and_multiply(sums, barrier, 1);
  if (--left != 0) goto even;
epilogue:
#pragma unroll
  for (int i = 0; i < 32; ++i) output[i * blockDim.x + threadIdx.x] = sums[i % 4] * i;
  left = steps;
  if (--tiles == 0) return;
  if ((done += steps) % 2 == 0) goto even;
  goto odd;
}

// A last warp that is not full cannot multiply, but it passes the same stamps.
extern "C" __global__ void with_partial_warp(float* output, int steps, unsigned delay_ns) {
  float sums[4] = {};
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    __syncthreads();
    if ((threadIdx.x | 31) < blockDim.x) {
      WARPGLASS_PHASE("full");
#pragma unroll
      for (int i = 0; i < 8; ++i) add_product(sums, 0x3f80, 0x3f80 + i);
    } else {
      WARPGLASS_PHASE("partial");
      pipeline::delay(delay_ns);
    }
  }
  output[threadIdx.x] = sums[0];
}
