// Each case ends with a kernel named `subject`, which reaches its data in another way.
#include <cuda.h>

#include <algorithm>
#include <cstdio>
#include <new>

#include "values.h"

using namespace gpu_test;

namespace {

constexpr unsigned kBlocks = kValues / kBlock;

__device__ unsigned own_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void number(unsigned* cells) { cells[own_index()] += own_index() % 1000 + 1; }

unsigned* numbered(const Values& values) {
  auto* const cells = reinterpret_cast<unsigned*>(values.bytes());
  number<<<kBlocks, kBlock>>>(cells);
  return cells;
}

namespace repeated {

__global__ void subject(unsigned* to, unsigned* from) { to[own_index()] = from[own_index()]; }

void run() {
  const Values from;
  const Values to;
  unsigned* const cells = numbered(from);
  for (int step = 0; step < 2; ++step)
    subject<<<kBlocks, kBlock>>>(reinterpret_cast<unsigned*>(to.bytes()), cells);
  check(cudaDeviceSynchronize());
}

}  // namespace repeated

namespace direct {

__global__ void subject(unsigned* cells, unsigned factor) { cells[own_index()] *= factor; }

void run_on(void* memory, unsigned blocks = kBlocks) {
  auto* const cells = static_cast<unsigned*>(memory);
  check(cudaMemset(cells, 0, size_t{blocks} * kBlock * sizeof(unsigned)));
  number<<<blocks, kBlock>>>(cells);
  subject<<<blocks, kBlock>>>(cells, 3);
  unsigned last = 0;
  check(cudaMemcpy(&last, cells + size_t{blocks} * kBlock - 1, sizeof last, cudaMemcpyDefault));
  std::printf("last: %u\n", last);
}

template <typename Allocate>
std::function<void()> run_with(Allocate allocate) {
  return [=] {
    void* memory = nullptr;
    check(allocate(&memory));
    run_on(memory);
  };
}

// One array over several mappings, as in PyTorch's expandable segments.
void mapped() {
  constexpr size_t kPageBytes = 2 << 20;
  check(cudaFree(nullptr));
  const CUmemAllocationProp kind{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUdeviceptr range = 0;
  cuMemAddressReserve(&range, size_t{1} << 34, 0, 0, 0);
  for (size_t offset = 0; offset < kBytes; offset += kPageBytes) {
    CUmemGenericAllocationHandle page = 0;
    cuMemCreate(&page, kPageBytes, &kind, 0);
    cuMemMap(range + offset, kPageBytes, 0, page, 0);
    cuMemSetAccess(range + offset, kPageBytes, &access, 1);
  }
  run_on(reinterpret_cast<void*>(range));
}

void through_driver() {
  const Values values;
  struct {
    unsigned* cells;
    unsigned factor;
  } arguments{numbered(values), 5};
  size_t size = sizeof arguments.cells + sizeof arguments.factor;
  void* extra[]{CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                CU_LAUNCH_PARAM_END};
  CUfunction function = nullptr;
  check(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(subject)));
  cuLaunchKernel(function, kBlocks, 1, 1, kBlock, 1, 1, 0, nullptr, nullptr, extra);
  values.print_sum();
}

// The host has the pages, so the kernel must fetch them.
void managed() {
  unsigned* cells = nullptr;
  check(cudaMallocManaged(&cells, 16 * kBytes));
  std::fill_n(cells, 16 * kValues, 2);
  subject<<<16 * kBlocks, kBlock>>>(cells, 3);
  check(cudaDeviceSynchronize());
  std::printf("last: %u\n", cells[16 * kValues - 1]);
}

// Two branches, with every kind of node that can be taken apart, and a node that is changed.
void graph() {
  Values values;
  Values other;
  auto* const cells = reinterpret_cast<unsigned*>(values.bytes());
  auto* const more = reinterpret_cast<unsigned*>(other.bytes());
  std::array<cudaStream_t, 2> streams{};
  std::array<cudaEvent_t, 3> events{};
  for (cudaStream_t& stream : streams) check(cudaStreamCreate(&stream));
  for (cudaEvent_t& event : events) check(cudaEventCreate(&event));
  unsigned copied = 0;
  unsigned host_calls = 0;
  cudaGraph_t child = nullptr;
  check(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
  check(cudaMemsetAsync(more, 1, kBytes, streams[0]));
  check(cudaEventRecord(events[0], streams[0]));
  check(cudaStreamWaitEvent(streams[1], events[0]));
  number<<<kBlocks, kBlock, 0, streams[1]>>>(more);
  number<<<kBlocks, kBlock, 0, streams[0]>>>(cells);
  check(cudaEventRecord(events[1], streams[1]));
  check(cudaStreamWaitEvent(streams[0], events[1]));
  check(cudaMemcpyAsync(cells, more, kBytes / 2, cudaMemcpyDefault, streams[0]));
  check(cudaStreamEndCapture(streams[0], &child));

  cudaGraph_t whole = nullptr;
  std::array<cudaGraphNode_t, 5> nodes{};
  unsigned factor = 3;
  unsigned* target = cells;
  std::array<void*, 2> arguments{&target, &factor};
  const cudaKernelNodeParams kernel{reinterpret_cast<void*>(subject), kBlocks, kBlock, 0,
                                    arguments.data()};
  const cudaHostNodeParams count{[](void* calls) { ++*static_cast<unsigned*>(calls); },
                                 &host_calls};
  check(cudaGraphCreate(&whole, 0));
  check(cudaGraphAddChildGraphNode(&nodes[0], whole, nullptr, 0, child));
  check(cudaGraphAddKernelNode(&nodes[1], whole, &nodes[0], 1, &kernel));
  check(cudaGraphAddMemcpyNode1D(&nodes[2], whole, &nodes[1], 1, &copied, cells + 7, sizeof copied,
                                 cudaMemcpyDefault));
  check(cudaGraphAddHostNode(&nodes[3], whole, &nodes[2], 1, &count));
  check(cudaGraphAddEventRecordNode(&nodes[4], whole, &nodes[3], 1, events[2]));
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, whole));
  factor = 7;
  check(cudaGraphExecKernelNodeSetParams(executable, nodes[1], &kernel));
  for (int round = 0; round < 3; ++round) {
    check(cudaGraphLaunch(executable, streams[0]));
    check(cudaEventSynchronize(events[2]));
    std::printf("copied: %u, host calls: %u\n", copied, host_calls);
  }
  values.print_sum();
}

}  // namespace direct

namespace variables {

__constant__ unsigned weights[4];
__constant__ unsigned bias;
__device__ unsigned table[kBlock];
__device__ unsigned* target;
__device__ unsigned launches;

__global__ void subject(const unsigned* const* pointer_to_table) {
  target[own_index()] += bias + weights[threadIdx.x % 4] * (*pointer_to_table)[threadIdx.x];
  if (own_index() == 0) ++launches;
}

void run() {
  const Values values;
  const Values pointers;
  const std::array<unsigned, 4> given{2, 3, 5, 7};
  unsigned* const cells = numbered(values);
  unsigned* own_table = nullptr;
  check(cudaMemcpyToSymbol(weights, given.data(), sizeof given));
  check(cudaMemcpyToSymbol(bias, &given[1], sizeof(unsigned)));
  check(cudaMemcpyToSymbol(target, &cells, sizeof cells));
  check(cudaGetSymbolAddress(reinterpret_cast<void**>(&own_table), table));
  check(cudaMemcpy(pointers.bytes(), &own_table, sizeof own_table, cudaMemcpyDefault));
  number<<<1, kBlock>>>(own_table);
  subject<<<kBlocks, kBlock>>>(reinterpret_cast<unsigned**>(pointers.bytes()));
  values.print_sum();
}

}  // namespace variables

namespace functions {

using Function = unsigned (*)(unsigned);

struct Base {
  __device__ virtual unsigned apply(unsigned value) { return value + 1; }
};
struct Derived : Base {
  __device__ unsigned apply(unsigned value) override { return 5 * value; }
};

__device__ __noinline__ unsigned square(unsigned value) { return value * value; }
__device__ Function chosen = square;

__global__ void construct(Base* objects) {
  threadIdx.x == 0 ? new (objects) Base : new (objects + 1) Derived;
}

__global__ void subject(unsigned* cells, Base* objects, Function function) {
  cells[own_index()] = function(objects[threadIdx.x % 2].apply(cells[own_index()]));
}

void run() {
  const Values values;
  const Values objects;
  Function function = nullptr;
  check(cudaMemcpyFromSymbol(&function, chosen, sizeof function));
  construct<<<1, 2>>>(reinterpret_cast<Base*>(objects.bytes()));
  subject<<<kBlocks, kBlock>>>(numbered(values), reinterpret_cast<Base*>(objects.bytes()),
                               function);
  values.print_sum();
}

}  // namespace functions

namespace textures {

constexpr unsigned kSide = 64;

__global__ void subject(unsigned* cells, cudaTextureObject_t linear, cudaTextureObject_t levels,
                        cudaSurfaceObject_t surface) {
  const auto x = static_cast<int>(threadIdx.x);
  const auto y = static_cast<int>(blockIdx.x);
  const unsigned sum = tex1Dfetch<unsigned>(linear, x) +
                       tex2DLod<unsigned>(levels, x / 64.0F, y / 64.0F, 1) +
                       surf2Dread<unsigned>(surface, 4 * x, y);
  surf2Dwrite(sum, surface, 4 * x, y);
  cells[own_index()] = sum;
}

void fill(cudaArray_t array, const unsigned* cells, size_t side) {
  check(cudaMemcpy2DToArray(array, 0, 0, cells, 4 * side, 4 * side, side, cudaMemcpyDefault));
}

void run() {
  const Values values;
  const Values source;
  const cudaChannelFormatDesc words = cudaCreateChannelDesc<unsigned>();
  cudaResourceDesc linear{cudaResourceTypeLinear};
  linear.res.linear = {numbered(source), words, kBytes};
  cudaResourceDesc levels{cudaResourceTypeMipmappedArray};
  check(cudaMallocMipmappedArray(&levels.res.mipmap.mipmap, &words, {kSide, kSide, 0}, 2));
  for (unsigned level = 0; level < 2; ++level) {
    cudaArray_t array = nullptr;
    check(cudaGetMipmappedArrayLevel(&array, levels.res.mipmap.mipmap, level));
    fill(array, static_cast<unsigned*>(linear.res.linear.devPtr) + 9 * level, kSide >> level);
  }
  cudaResourceDesc written{cudaResourceTypeArray};
  check(cudaMallocArray(&written.res.array.array, &words, kSide, kSide, cudaArraySurfaceLoadStore));
  fill(written.res.array.array, static_cast<unsigned*>(linear.res.linear.devPtr), kSide);

  const cudaTextureDesc plain{};
  cudaTextureDesc by_level{};
  by_level.normalizedCoords = 1;
  by_level.maxMipmapLevelClamp = 1;
  std::array<cudaTextureObject_t, 4> objects{};
  check(cudaCreateTextureObject(&objects[0], &linear, &plain, nullptr));
  check(cudaCreateTextureObject(&objects[1], &linear, &plain, nullptr));
  check(cudaCreateTextureObject(&objects[2], &levels, &by_level, nullptr));
  check(cudaCreateSurfaceObject(&objects[3], &written));
  check(cudaDestroyTextureObject(objects[0]));  // leaves a gap among the handles
  subject<<<kSide, kSide>>>(reinterpret_cast<unsigned*>(values.bytes()), objects[1], objects[2],
                            objects[3]);
  values.print_sum();
}

}  // namespace textures

namespace slots {

// Each thread gets another slot in each run.
__global__ void subject(unsigned* cells, unsigned* taken) {
  cells[atomicAdd(taken, 1)] = own_index();
}

void run() {
  const Values values;
  const Values taken;
  subject<<<kBlocks, kBlock>>>(reinterpret_cast<unsigned*>(values.bytes()),
                               reinterpret_cast<unsigned*>(taken.bytes()));
  values.print_sum();
}

}  // namespace slots

namespace heap {

__global__ void allocate(unsigned** place) { *place = new unsigned(5); }
__global__ void subject(unsigned* cells, unsigned** place) { cells[own_index()] = **place; }

void run() {
  const Values values;
  const Values place;
  allocate<<<1, 1>>>(reinterpret_cast<unsigned**>(place.bytes()));
  subject<<<1, 32>>>(reinterpret_cast<unsigned*>(values.bytes()),
                     reinterpret_cast<unsigned**>(place.bytes()));
  values.print_sum();
}

}  // namespace heap

}  // namespace

int main(int argc, char** argv) {
  using direct::run_with;
  return run_cases(
      argc, argv,
      {{"plain", run_with([](void** memory) { return cudaMalloc(memory, kBytes); })},
       {"pool", run_with([](void** memory) { return cudaMallocAsync(memory, kBytes, nullptr); })},
       {"pinned", run_with([](void** memory) { return cudaMallocHost(memory, kBytes); })},
       {"mapped", direct::mapped},
       {"driver", direct::through_driver},
       {"managed", direct::managed},
       {"graph", direct::graph},
       {"variables", variables::run},
       {"functions", functions::run},
       {"textures", textures::run},
       {"repeated", repeated::run},
       {"slots", slots::run},
       {"heap", heap::run}});
}
