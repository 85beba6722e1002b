// Each is compiled into a cubin of its own, as KERNEL names it. The fake driver acts their parts.
__device__ float tally[2048];

extern "C" __global__ void KERNEL(float* cells, long amount) {
  cells[blockIdx.x] += static_cast<float>(amount) + tally[blockIdx.x];
}
