// Kernels whose memory is hard to save and restore. Each case prints what one run of them leaves.
#include <cuda.h>
#include <sys/resource.h>

#include <atomic>
#include <cstdio>
#include <thread>

#include "harness.h"

using namespace gpu_test;

struct Link {
  Link* next;
  unsigned count;
};

__device__ unsigned variable;

extern "C" __global__ void count_slowly(unsigned* count) {
  const long long start = clock64();
  while (clock64() - start < 200'000) {
  }
  ++*count;
}

extern "C" __global__ void count_along(Link* link) {
  static unsigned calls;
  ++calls;
  ++variable;
  for (; link != nullptr; link = link->next) link->count += calls;
}

extern "C" __global__ void count_at(unsigned* base, long long index) { ++base[index]; }

extern "C" __global__ void count_at_packed(unsigned high, unsigned low) {
  ++*reinterpret_cast<unsigned*>(static_cast<unsigned long long>(high) << 32 | low);
}

extern "C" __global__ void count_on_heap(unsigned** cell, unsigned* count) {
  if (*cell == nullptr) *(*cell = static_cast<unsigned*>(malloc(sizeof(unsigned)))) = 0;
  *count = ++**cell;
}

namespace {

template <typename T = unsigned>
T* on_device(size_t count = 1) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  check(cudaMemset(memory, 0, count * sizeof(T)));
  return static_cast<T*>(memory);
}

void print_count(const unsigned* count) {
  unsigned value = 0;
  check(cudaDeviceSynchronize());
  check(cudaMemcpy(&value, count, sizeof value, cudaMemcpyDefault));
  std::printf("count: %u\n", value);
}

// Another thread calls `add` while the kernel counts. `total` gives what those calls came to.
void count_beside(unsigned* count, const std::function<void()>& add,
                  const std::function<unsigned()>& total) {
  std::atomic<bool> stop = false;
  std::atomic<unsigned> added = 0;
  std::thread adder([&] {
    for (; !stop; ++added) add();
  });
  while (added == 0) {
  }
  count_slowly<<<1, 1>>>(count);
  check(cudaDeviceSynchronize());
  stop = true;
  adder.join();
  print_count(count);
  std::printf("lost: %u\n", added - total());
}

void beside_host_writer(bool is_managed, bool is_reached) {
  unsigned* cells = nullptr;
  check(is_managed ? cudaMallocManaged(&cells, 1 << 22) : cudaMallocHost(&cells, 1 << 22));
  volatile unsigned* const hosts = cells + (1 << 19);
  *hosts = *cells = 0;
  count_beside(
      is_reached ? cells : on_device(), [=] { *hosts = *hosts + 1; }, [=] { return *hosts; });
}

// As a loader of data does, whose tensors share an allocation with the kernel's.
void beside_copies() {
  unsigned* const cells = on_device(2);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaDeviceSynchronize());
  const auto fetch = [=] {
    unsigned value = 0;
    check(cudaMemcpyAsync(&value, cells + 1, sizeof value, cudaMemcpyDefault, stream));
    check(cudaStreamSynchronize(stream));
    return value;
  };
  const auto add = [=] {
    const unsigned value = fetch() + 1;
    check(cudaMemcpyAsync(cells + 1, &value, sizeof value, cudaMemcpyDefault, stream));
  };
  count_beside(cells, add, fetch);
}

void exported() {
  unsigned* const count = on_device();
  unsigned* const own = on_device(1 << 20);
  cudaIpcMemHandle_t handle{};
  check(cudaIpcGetMemHandle(&handle, count));
  count_slowly<<<1, 1>>>(count);
  count_slowly<<<1, 1>>>(own);
  print_count(count);
  print_count(own);
}

// Only pointers in memory lead to the pool's link and the managed one.
void linked() {
  std::array<Link*, 3> links{on_device<Link>()};
  check(cudaMallocAsync(&links[1], sizeof(Link), nullptr));
  check(cudaMallocManaged(&links[2], sizeof(Link)));
  for (size_t at = 0; at < links.size(); ++at) {
    const Link link{at + 1 < links.size() ? links[at + 1] : nullptr, 0};
    check(cudaMemcpy(links[at], &link, sizeof link, cudaMemcpyDefault));
  }
  for (int launch = 0; launch < 2; ++launch) count_along<<<1, 1>>>(links[0]);
  for (const Link* link : links) print_count(&link->count);
  void* address = nullptr;
  check(cudaGetSymbolAddress(&address, variable));
  print_count(static_cast<unsigned*>(address));
}

// One array in three mappings, as in PyTorch's expandable segments.
void mapped() {
  constexpr size_t kPiece = 2 << 20;
  const auto must = [](CUresult result) {
    check(result == CUDA_SUCCESS ? cudaSuccess : cudaErrorUnknown);
  };
  check(cudaFree(nullptr));
  const CUmemAllocationProp kind{
      CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, {0}}};
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUdeviceptr start = 0;
  must(cuMemAddressReserve(&start, 8 * kPiece, 0, 0, 0));
  for (size_t piece = 0; piece < 3; ++piece) {
    CUmemGenericAllocationHandle handle = 0;
    must(cuMemCreate(&handle, kPiece, &kind, 0));
    must(cuMemMap(start + piece * kPiece, kPiece, 0, handle, 0));
  }
  must(cuMemSetAccess(start, 3 * kPiece, &access, 1));
  auto* const cells = reinterpret_cast<unsigned*>(start);
  check(cudaMemset(cells, 0, 3 * kPiece));
  constexpr long long kLast = 3 * kPiece / sizeof(unsigned) - 1;
  count_at<<<1, 1>>>(cells, kLast);
  print_count(cells + kLast);
}

// Fortran compilers pass the address that element 0 would have.
void shifted(bool is_pinned) {
  constexpr long long kFirstIndex = 1LL << 38;
  unsigned* count = on_device();
  if (is_pinned) {
    check(cudaMallocHost(&count, sizeof(unsigned)));
    *count = 0;
  }
  for (int launch = 0; launch < 2; ++launch) count_at<<<1, 1>>>(count - kFirstIndex, kFirstIndex);
  print_count(count);
}

// No word of its arguments is an address.
void packed_pinned() {
  unsigned* count = nullptr;
  check(cudaMallocHost(&count, sizeof(unsigned)));
  *count = 0;
  const auto address = reinterpret_cast<unsigned long long>(count);
  for (int launch = 0; launch < 2; ++launch) count_at_packed<<<1, 1>>>(address >> 32, address);
  print_count(count);
}

void heap() {
  unsigned** const cell = on_device<unsigned*>();
  unsigned* const count = on_device();
  for (int launch = 0; launch < 2; ++launch) count_on_heap<<<1, 1>>>(cell, count);
  print_count(count);
}

// The second launch reaches the large allocation.
void full_gpu() {
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  unsigned* const count = on_device();
  unsigned* const large = on_device(free / 100 * 95 / sizeof(unsigned));
  count_slowly<<<1, 1>>>(count);
  count_slowly<<<1, 1>>>(large);
  print_count(count);
  print_count(large);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::fprintf(stderr, "peak KiB: %ld\n", usage.ru_maxrss);
}

void graph_beside_pinned_memory() {
  unsigned* pinned = nullptr;
  check(cudaMallocHost(&pinned, sizeof(unsigned)));
  volatile unsigned* const hosts = pinned;
  *hosts = 0;
  unsigned* const count = on_device();
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  count_at<<<1, 1, 0, stream>>>(count, 0);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));
  std::atomic<bool> stop = false;
  unsigned added = 0;
  std::thread adder([&] {
    for (; !stop; ++added) *hosts = *hosts + 1;
  });
  check(cudaGraphLaunch(executable, stream));
  print_count(count);
  stop = true;
  adder.join();
  std::printf("lost: %u\n", added - *hosts);
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {{"beside_pinned", [] { beside_host_writer(false, false); }},
                    {"beside_managed", [] { beside_host_writer(true, false); }},
                    {"in_pinned", [] { beside_host_writer(false, true); }},
                    {"in_managed", [] { beside_host_writer(true, true); }},
                    {"beside_copies", beside_copies},
                    {"exported", exported},
                    {"linked", linked},
                    {"mapped", mapped},
                    {"shifted", [] { shifted(false); }},
                    {"shifted_pinned", [] { shifted(true); }},
                    {"packed_pinned", packed_pinned},
                    {"heap", heap},
                    {"full_gpu", full_gpu},
                    {"graph", graph_beside_pinned_memory}});
}
