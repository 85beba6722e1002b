// A kernel that launches another, between two that do not.
#include <cstdio>
#include <cstring>

__device__ unsigned threads_run;

__global__ void count() { atomicAdd(&threads_run, 1); }

__global__ void launch_count() { count<<<3, 32>>>(); }

int main(int argc, char** argv) {
  cudaFuncAttributes attributes{};
  if (argc == 2 && std::strcmp(argv[1], "load_first") == 0)
    cudaFuncGetAttributes(&attributes, count);
  count<<<1, 32>>>();
  launch_count<<<2, 1>>>();
  count<<<4, 32>>>();
  unsigned total = 0;
  if (cudaMemcpyFromSymbol(&total, threads_run, sizeof total) != cudaSuccess) return 1;
  std::printf("threads: %u\n", total);
}
