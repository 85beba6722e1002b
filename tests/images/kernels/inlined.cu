// Inlined functions of all sizes, and instructions with wide or late operands.

__device__ __forceinline__ unsigned tiny(unsigned x) { return x * 3 + 1; }

__device__ __forceinline__ unsigned churn(unsigned x, unsigned rounds) {
  for (unsigned i = 0; i < rounds; ++i) x = tiny(x ^ x >> 7) * (x | 5);
  return x;
}

__device__ __forceinline__ float gather(const float* table, unsigned x, unsigned rounds) {
  float sum = 0;
  for (unsigned i = 0; i < rounds; ++i) sum += table[(x + i * i) % 1024];
  return sum + static_cast<float>(churn(x, rounds));
}

extern "C" __global__ void with_frames(float* out, const float* table, unsigned rounds) {
  const unsigned x = churn(threadIdx.x, rounds);
  out[threadIdx.x] = gather(table, x, rounds);
}

extern "C" __global__ void with_wide_operands(double* doubles, uint4* quads, long long* longs) {
  __shared__ unsigned tile[1024];
  const uint4 quad = quads[threadIdx.x];
  for (unsigned i = 0; i < 4; ++i) tile[threadIdx.x + 256 * i] = quad.x + i * quad.w;
  __syncthreads();
  unsigned f[6];
  for (unsigned i = 0; i < 6; ++i) f[i] = tile[(threadIdx.x * 5 + 64 * i) % 1024];
  float c[4] = {};
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(f[0]), "r"(f[1]), "r"(f[2]), "r"(f[3]), "r"(f[4]), "r"(f[5]));
  const double wide = fma(doubles[threadIdx.x], double{c[0]}, static_cast<double>(longs[1]));
  longs[threadIdx.x] = static_cast<long long>(wide) + __match_any_sync(~0U, longs[2]) + clock64();
  atomicAdd(doubles, wide > 2 ? rint(wide) : __shfl_xor_sync(~0U, c[1] + c[2] + c[3], 1));
  quads[threadIdx.x] = {__umulhi(quad.y, quad.z), __float_as_uint(static_cast<float>(wide)),
                        static_cast<unsigned>(__popc(__ballot_sync(~0U, quad.x > 9))), quad.w};
}

extern "C" __global__ void with_wgmma(float* out, unsigned long long left,
                                      unsigned long long right) {
  float c[4] = {};
  asm volatile(
      "wgmma.fence.sync.aligned;\n"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %5, 1, 1, 1, 0, 0;\n"
      "wgmma.commit_group.sync.aligned;\n"
      "wgmma.wait_group.sync.aligned 0;"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "l"(left), "l"(right));
  out[threadIdx.x] = c[0] + c[1] + c[2] + c[3];
}
