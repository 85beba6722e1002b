// Programs that compute on the fake driver: capture_cases CASE. Each prints its first cell.
#include <cstdio>

#include "collect/core/program/kernels_by_name.h"

namespace {

CUdeviceptr allocate(size_t bytes) {
  CUdeviceptr address = 0;
  cuMemAlloc(&address, bytes);
  return address;
}

void launch(const std::string& name, unsigned blocks, uint64_t cells, uint64_t amount,
            CUstream stream = nullptr) {
  void* arguments[]{&cells, &amount};
  cuLaunchKernel(kernel(name), blocks, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr);
}

CUdeviceptr pointer_to(CUdeviceptr target) {
  const CUdeviceptr table = allocate(sizeof target);
  *static_cast<CUdeviceptr*>(fake::on_host(table)) = target;
  return table;
}

// A short warm-up, the real work, and a small late batch.
void phases(CUdeviceptr cells) {
  launch("grow_quickly", 8, cells, 1);
  for (int step = 0; step < 3; ++step) launch("grow", 1000, cells, 1);
  for (int step = 0; step < 20; ++step) launch("grow", 1000, cells, 50);
  launch("grow", 10, cells, 50);
}

void graph(CUdeviceptr cells) {
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  cuStreamBeginCapture(kStream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  launch("grow_quickly", 100, cells, 1, kStream);
  launch("grow", 100, cells, 10, kStream);
  launch("grow_quickly", 100, cells, 2, kStream);
  cuStreamEndCapture(kStream, &graph);
  cuGraphInstantiateWithFlags(&executable, graph, 0);
  for (int step = 0; step < 3; ++step) cuGraphLaunch(executable, kStream);
}

void variable() {
  CUdeviceptr tally = 0;
  cuModuleGetGlobal(&tally, nullptr, kernel("grow_through_pointer")->module, "tally");
  *static_cast<float*>(fake::on_host(tally)) = 5;
  launch("grow_through_pointer", 100, pointer_to(tally), 1);
}

}  // namespace

int main(int count, char** arguments) {
  cuInit(0);
  CUcontext context = nullptr;
  cuDevicePrimaryCtxRetain(&context, 0);
  const CUdeviceptr cells = allocate(5 << 20);
  *static_cast<uint64_t*>(fake::on_host(allocate(4096))) = 0x7365637265742121;  // out of reach
  const std::map<std::string, std::function<void()>> cases{
      {"once", [&] { launch("grow", 1000, cells, 7); }},
      {"repeated",
       [&] {
         for (int step = 0; step < 2; ++step) launch("grow_from_zero", 1000, cells, 7);
       }},
      {"phases", [&] { phases(cells); }},
      {"graph", [&] { graph(cells); }},
      {"pointer", [&] { launch("grow_through_pointer", 100, pointer_to(cells), 7); }},
      {"variable", variable},
      {"packed", [&] { launch("grow_through_packed_pointer", 100, ~cells, 7); }},
      {"varying", [&] { launch("grow_in_any_order", 1000, cells, 7); }},
      {"waits", [] {
         launch("await_flag", 1, 0, 0);
         launch("set_flag", 1, 0, 0);
       }}};
  cases.at(count > 1 ? arguments[1] : "")();
  std::printf("cell %g\n", *static_cast<float*>(fake::on_host(cells)));
}
