// Replays a chain of 376 small kernels, and prints as JSON what a replay took: with a wait after
// each, and with all of them queued.
#include <chrono>
#include <cstdio>

constexpr int kNodes = 376;
constexpr int kReplays = 1000;
constexpr int kBlocks = 256;
constexpr int kThreads = 256;

__global__ void add_one(float4* values) { values[blockIdx.x * kThreads + threadIdx.x].x += 1; }

static double replay_us(cudaGraphExec_t graph, cudaStream_t stream, bool waits_for_each) {
  const auto start = std::chrono::steady_clock::now();
  for (int replay = 0; replay < kReplays; ++replay) {
    cudaGraphLaunch(graph, stream);
    if (waits_for_each) cudaStreamSynchronize(stream);
  }
  cudaStreamSynchronize(stream);
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
  return taken.count() / kReplays;
}

int main() {
  float4* values = nullptr;
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaMalloc(&values, kBlocks * kThreads * sizeof(float4));
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int node = 0; node < kNodes; ++node) add_one<<<kBlocks, kThreads, 0, stream>>>(values);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
  const double awaited = replay_us(executable, stream, true);
  const double queued = replay_us(executable, stream, false);
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess) {
    return std::fprintf(stderr, "%s\n", cudaGetErrorString(status)), 1;
  }
  std::printf("{\"awaited_us\": %.1f, \"queued_us\": %.1f}\n", awaited, queued);
}
