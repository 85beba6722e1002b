// C = A B^T on Hopper. In each block, one warp copies operands with TMA, and two groups of four
// warps multiply them. A block stays on its SM, and takes one tile of C after another.
#pragma once

#include <cstdint>

namespace pipeline {

constexpr int kTileRows = 128;
constexpr int kTileColumns = 256;
constexpr int kStepDepth = 64;  // the columns of A and B that one stage holds
constexpr int kMostStages = 4;
constexpr int kMultiplyingWarps = 8;
constexpr int kThreads = 32 * (kMultiplyingWarps + 1);
constexpr int kBytesOfA = 2 * kTileRows * kStepDepth;
constexpr int kBytesOfB = 2 * kTileColumns * kStepDepth;
constexpr int kStageBytes = kBytesOfA + kBytesOfB;

struct Problem {
  const uint16_t* a;  // bf16, at place_of()
  const uint16_t* b;
  float* c;  // row by row
  int size;  // of the square matrices; a multiple of 256
  int stages;
  unsigned producer_delay_ns;  // these two in each step
  unsigned consumer_delay_ns;
  unsigned epilogue_delay_ns;  // in each tile
};

// Each stage is one run of bytes, in the order in which wgmma wants it: slices of 16 columns, made
// of 8 by 8 pieces.
constexpr size_t place_of(int row, int column, int tile_rows, int size) {
  const size_t slice = size_t(row / tile_rows) * (size / 16) + column / 16;
  const int in_tile = row % tile_rows;
  return slice * tile_rows * 16 + in_tile / 8 * 128 + column % 16 / 8 * 64 + in_tile % 8 * 8 +
         column % 8;
}

__device__ __forceinline__ void delay(unsigned ns) {
  const auto now = [] {
    unsigned time;
    asm volatile("mov.u32 %0, %globaltimer_lo;" : "=r"(time)::"memory");
    return time;
  };
  if (ns == 0) return;
  for (const unsigned start = now(); now() - start < ns;) {
  }
}

__device__ __forceinline__ void await(unsigned barrier, unsigned parity) {
  for (unsigned is_done = 0; is_done == 0;) {
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; "
        "selp.u32 %0, 1, 0, p; }"
        : "=r"(is_done)
        : "r"(barrier), "r"(parity)
        : "memory");
  }
}

// Where one role is in the ring of stages. All addresses are in shared memory.
struct Ring {
  unsigned buffers;
  unsigned barriers;
  int stages;
  int stage = 0;
  unsigned parity = 0;

  __device__ unsigned buffer() const { return buffers + stage * kStageBytes; }
  __device__ unsigned full() const { return barriers + 8 * stage; }
  __device__ unsigned empty() const { return full() + 8 * kMostStages; }
  __device__ void advance() {
    if (++stage < stages) return;
    stage = 0;
    parity ^= 1;
  }
};

__device__ __forceinline__ void copy(unsigned to, const void* from, int bytes, unsigned barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(to),
      "l"(from), "r"(bytes), "r"(barrier)
      : "memory");
}

__device__ __forceinline__ void load_tile(const Problem& problem, int row, int column, Ring& ring) {
#pragma unroll 1
  for (int depth = 0; depth < problem.size; depth += kStepDepth, ring.advance()) {
    await(ring.empty(), ring.parity ^ 1);
    delay(problem.producer_delay_ns);
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(ring.full()),
                 "n"(kStageBytes)
                 : "memory");
    copy(ring.buffer(), problem.a + size_t(row) * problem.size + depth * kTileRows, kBytesOfA,
         ring.full());
    copy(ring.buffer() + kBytesOfA,
         problem.b + size_t(column) * problem.size + depth * kTileColumns, kBytesOfB, ring.full());
  }
}

#define FOUR_SUMS(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])

// Starts adding the product of two slices of 64 rows.
__device__ __forceinline__ void start_product(float (&sums)[32], unsigned a, unsigned b) {
  // In units of 16 bytes: the address, and the steps to the next piece across and down.
  const auto describe = [](unsigned slice) {
    return (slice & 0x3FFFF) >> 4 | uint64_t{8} << 16 | uint64_t{16} << 32;
  };
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
      "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, %32, %33, 1, 1, 1, 0, 0;"
      : FOUR_SUMS(0), FOUR_SUMS(4), FOUR_SUMS(8), FOUR_SUMS(12), FOUR_SUMS(16), FOUR_SUMS(20),
        FOUR_SUMS(24), FOUR_SUMS(28)
      : "l"(describe(a)), "l"(describe(b)));
}

// Each group of four warps has 64 of the tile's rows.
__device__ __forceinline__ void multiply_tile(const Problem& problem, int row, int column,
                                              Ring& ring) {
  constexpr int kSliceBytes = 2 * 64 * 16;
  const int warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
  const int lane = threadIdx.x % 32;
  float sums[4][32] = {};
#pragma unroll 1
  for (int depth = 0; depth < problem.size; depth += kStepDepth, ring.advance()) {
    await(ring.full(), ring.parity);
    delay(problem.consumer_delay_ns);
    __syncwarp();
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      start_product(sums[i % 4], ring.buffer() + (i / 4 * 2 + warp / 4) * kSliceBytes,
                    ring.buffer() + kBytesOfA + i * kSliceBytes);
    }
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
    if (lane == 0)
      asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(ring.empty()) : "memory");
  }
  delay(problem.epilogue_delay_ns);
  float* const corner =
      problem.c + size_t(row + warp * 16 + lane / 4) * problem.size + column + lane % 4 * 2;
#pragma unroll
  for (int i = 0; i < 128; i += 2) {
    float* const pair = &sums[i / 32][i % 32];
    asm volatile("" : "+f"(pair[0]), "+f"(pair[1])::"memory");  // so they are read after the wait
    *reinterpret_cast<float2*>(corner + i / 2 % 2 * 8 * problem.size + i / 4 * 8) = {pair[0],
                                                                                     pair[1]};
  }
}

template <typename Work>
__device__ __forceinline__ void for_each_tile(const Problem& problem, Work work) {
  const int across = problem.size / kTileColumns;
#pragma unroll 1
  for (int tile = blockIdx.x; tile < across * (problem.size / kTileRows); tile += gridDim.x)
    work(tile / across * kTileRows, tile % across * kTileColumns);
}

__global__ void __launch_bounds__(kThreads) product(const Problem problem) {
  extern __shared__ __align__(128) char buffers[];
  __shared__ uint64_t barriers[2 * kMostStages];
  Ring ring{unsigned(__cvta_generic_to_shared(buffers)),
            unsigned(__cvta_generic_to_shared(barriers)), problem.stages};
  if (threadIdx.x < 2 * kMostStages) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(ring.barriers + 8 * threadIdx.x),
                 "r"(threadIdx.x < kMostStages ? 1 : kMultiplyingWarps));
    asm volatile("fence.proxy.async;" ::: "memory");
  }
  __syncthreads();
  if (__shfl_sync(~0U, threadIdx.x / 32, 0) < kMultiplyingWarps) {
    for_each_tile(problem, [&](int row, int column) { multiply_tile(problem, row, column, ring); });
  } else if (threadIdx.x % 32 == 0) {
    for_each_tile(problem, [&](int row, int column) { load_tile(problem, row, column, ring); });
  }
}

}  // namespace pipeline
