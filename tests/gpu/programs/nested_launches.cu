// A kernel that launches another, between two that do not; or one that launches a graph.
#include <cstdio>
#include <cstring>

__device__ unsigned threads_run;

__global__ void count() { atomicAdd(&threads_run, 1); }

__global__ void launch_count() { count<<<3, 32>>>(); }

__global__ void launch_graph(cudaGraphExec_t graph) {
  cudaGraphLaunch(graph, cudaStreamGraphFireAndForget);
}

template <typename Launch>
cudaGraphExec_t graph_of(cudaStream_t stream, Launch launch) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  launch();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagDeviceLaunch);
  cudaGraphUpload(executable, stream);
  return executable;
}

int launch_from_graph() {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  const cudaGraphExec_t inner = graph_of(stream, [&] { count<<<3, 32, 0, stream>>>(); });
  cudaGraphLaunch(graph_of(stream, [&] { launch_graph<<<1, 1, 0, stream>>>(inner); }), stream);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}

int main(int argc, char** argv) {
  if (argc == 2 && std::strcmp(argv[1], "graph") == 0) return launch_from_graph();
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
