// Kernels whose counts are known, for the probes' tests and benchmark: probed [SCENARIO]
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "warpglass/control.h"

constexpr unsigned kBlocks = 64;
constexpr unsigned kThreads = 256;
constexpr unsigned kWords = 1 << 26;

__device__ unsigned global_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ __forceinline__ unsigned churn(unsigned value, unsigned steps) {
#pragma unroll 1
  for (unsigned i = 0; i < steps; ++i) value = value * 1664525 + (value >> 7);
  return value;
}

extern "C" __global__ void fill(unsigned* data) {
  data[global_thread()] = global_thread() * 2654435761U;
}

extern "C" __global__ void strided(const unsigned* in, unsigned* out, unsigned stride) {
  const unsigned value = in[global_thread() * stride];  // the strided load
  out[global_thread()] += value;
}

// A column of words costs 31 extra passes, and every other 16 bytes 4.
extern "C" __global__ void columns(const unsigned* in, unsigned* out, unsigned width) {
  __shared__ uint4 quads[kThreads];
  auto* const words = reinterpret_cast<unsigned*>(quads);
  quads[threadIdx.x] = reinterpret_cast<const uint4*>(in)[global_thread()];
  __syncthreads();
  const unsigned word = words[threadIdx.x % 32 * width + threadIdx.x / 32];  // the column's load
  const uint4 quad = quads[threadIdx.x * 2 % kThreads];
  out[global_thread()] += word + (quad.x ^ quad.y) + (quad.z ^ quad.w);
}

extern "C" __global__ void ragged(const unsigned* in, unsigned* out) {
  out[global_thread()] += churn(in[global_thread()], threadIdx.x % 4 + 1);
}

extern "C" __global__ void straggler(const unsigned* in, unsigned* out) {
  __shared__ unsigned result;
  if (threadIdx.x < 32) result = churn(in[blockIdx.x], 4000);
  __syncthreads();  // the long wait
  out[global_thread()] += result;
}

extern "C" __global__ void lopsided(const unsigned* in, unsigned* out) {
  out[global_thread()] += churn(in[global_thread()], blockIdx.x == 5 ? 8000 : 100);
}

extern "C" __global__ void staged(const unsigned* in, unsigned* out) {
  __shared__ uint4 quads[kThreads];
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.wait_all;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(&quads[threadIdx.x]))),
               "l"(in + 4 * global_thread())
               : "memory");
#endif
  __syncthreads();
  atomicAdd(&out[threadIdx.x],
            quads[kThreads - 1 - threadIdx.x].y + __shfl_xor_sync(~0U, threadIdx.x, 1));
}

__device__ __noinline__ unsigned descend(unsigned depth) {
  return depth == 0 ? 1 : descend(depth - 1) * descend(0) * 3 + depth;
}
__device__ __noinline__ unsigned doubled(const unsigned* word) { return *word * 2; }
__device__ __noinline__ unsigned negated(const unsigned* word) { return ~*word; }
__device__ unsigned (*operations[])(const unsigned*) = {doubled, negated};

// Each thread enters descend 7 times, and two functions by a pointer: with a global address, and
// with a shared one.
extern "C" __global__ void calling(const unsigned* in, unsigned* out, unsigned depth) {
  __shared__ unsigned own[kThreads];
  own[threadIdx.x] = descend(depth);
  const unsigned sum = operations[threadIdx.x % 2](in + global_thread());
  out[global_thread()] += sum + operations[blockIdx.x % 2](own + threadIdx.x);
}

extern "C" __global__ void printing(const unsigned* in) {
  if (global_thread() == 7) printf("the kernel reads %u\n", in[7]);
}

extern "C" __global__ void spinning(unsigned* out, unsigned steps) {
  out[global_thread()] += churn(global_thread(), steps);
}

namespace {

unsigned* input = nullptr;
unsigned* output = nullptr;

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
  std::exit(result == cudaErrorNoDevice || result == cudaErrorInsufficientDriver ? 77 : 1);
}

void launch_strided(unsigned stride, cudaStream_t stream = nullptr) {
  strided<<<kBlocks, kThreads, 0, stream>>>(input, output, stride);
}

void run_each() {
  launch_strided(8);
  columns<<<kBlocks, kThreads>>>(input, output, 32);
  ragged<<<kBlocks, kThreads>>>(input, output);
  straggler<<<kBlocks, kThreads>>>(input, output);
  lopsided<<<kBlocks, kThreads>>>(input, output);
  staged<<<kBlocks, kThreads>>>(input, output);
  calling<<<kBlocks, kThreads>>>(input, output, 3);
  printing<<<1, 32>>>(input);
}

// The stride tells which launches were probed.
void run_attaching() {
  launch_strided(1);
  wg_probes_attach();
  launch_strided(2);
  launch_strided(2);
  wg_probes_detach();
  launch_strided(8);
}

void run_graph() {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  launch_strided(8, stream);
  ragged<<<kBlocks, kThreads, 0, stream>>>(input, output);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph));
  for (int i = 0; i < 5; ++i) check(cudaGraphLaunch(executable, stream));
}

// Each line on stdin is a stride. It answers when the launch has ended.
void run_prompted() {
  for (unsigned stride = 0; std::scanf("%u", &stride) == 1;) {
    launch_strided(stride);
    check(cudaDeviceSynchronize());
    std::puts("done");
    std::fflush(stdout);
  }
}

template <typename Launch>
void time_launches(const char* name, unsigned count, Launch launch) {
  cudaStream_t stream = nullptr;
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  float least_ms = 1e9;
  for (int round = 0; round < 5; ++round) {
    spinning<<<1, 32, 0, stream>>>(output, 400000);  // lets the launches queue up
    check(cudaEventRecord(start, stream));
    for (unsigned i = 0; i < count; ++i) launch(stream);
    check(cudaEventRecord(end, stream));
    check(cudaEventSynchronize(end));
    float ms = 0;
    check(cudaEventElapsedTime(&ms, start, end));
    least_ms = ms < least_ms ? ms : least_ms;
  }
  std::printf("time of %s: %.3f us\n", name, least_ms * 1e3 / count);
}

void run_timed() {
  time_launches("a tiny kernel", 200, [](cudaStream_t stream) { launch_strided(1, stream); });
  for (const unsigned words : {kWords / 16, kWords}) {
    time_launches(words == kWords ? "a long copy" : "a short copy", 50, [&](cudaStream_t stream) {
      strided<<<words / kThreads, kThreads, 0, stream>>>(input, output, 1);
    });
  }
  time_launches("arithmetic", 50,
                [](cudaStream_t stream) { spinning<<<4096, kThreads, 0, stream>>>(output, 300); });
  time_launches("calls by pointer", 50, [](cudaStream_t stream) {
    calling<<<16384, kThreads, 0, stream>>>(input, output, 3);
  });
}

}  // namespace

int main(int argc, char** argv) {
  const auto wants = [&](const char* scenario) {
    return argc > 1 && std::strcmp(argv[1], scenario) == 0;
  };
  const unsigned words = wants("timed") || wants("large") ? kWords : 8 * kBlocks * kThreads;
  check(cudaMalloc(&input, words * sizeof(unsigned)));
  check(cudaMalloc(&output, words * sizeof(unsigned)));
  check(cudaMemset(output, 0, words * sizeof(unsigned)));
  fill<<<words / kThreads, kThreads>>>(input);
  if (argc == 1) run_each();
  if (wants("attaching")) run_attaching();
  if (wants("graph")) run_graph();
  if (wants("prompted")) run_prompted();
  if (wants("timed")) run_timed();
  for (int i = 0; wants("changing") && i < 400; ++i) launch_strided(i < 200 ? 1 : 8);
  check(cudaGetLastError());
  static unsigned results[kBlocks * kThreads];
  check(cudaMemcpy(results, output, sizeof results, cudaMemcpyDeviceToHost));
  unsigned long long digest = 0;
  for (const unsigned word : results) digest = digest * 1099511628211 + word;
  std::printf("digest %016llx\n", digest);
}
