// Each has a cost that a trial would take out.
#define KERNEL extern "C" __global__ void

KERNEL tallies(unsigned* bins, const unsigned* keys) {
  __shared__ unsigned staged[256];
  staged[threadIdx.x] = keys[threadIdx.x];
  __syncthreads();
  atomicAdd(bins + blockIdx.x, staged[255 - threadIdx.x]);
}

KERNEL draws_slots(unsigned* next, unsigned* slots) { slots[atomicAdd(next, threadIdx.x)] = 1; }

KERNEL looks_up(float* found, const float* table, const unsigned* keys, unsigned size) {
  found[threadIdx.x] = table[keys[threadIdx.x] % size];
}
