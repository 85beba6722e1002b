#include "harness.h"

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "call_counter.h"

namespace gpu_test {
namespace {

unsigned volume(dim3 size) { return size.x * size.y * size.z; }

unsigned result_on_host(const Workload& workload, unsigned thread, unsigned argument) {
  const CountedCall kernel(workload.name);
  try {
    return workload.run_thread(thread, argument);
  } catch (const ThreadExit&) {
    return 0;  // as the results were cleared
  }
}

}  // namespace

void skip(const std::string& reason) {
  std::fprintf(stderr, "%s\n", reason.c_str());
  std::exit(77);
}

void check(cudaError_t status, const char* file, int line) {
  switch (status) {
    case cudaSuccess:
      return;
    case cudaErrorNoDevice:
    case cudaErrorStubLibrary:
    case cudaErrorInsufficientDriver:
    case cudaErrorUnsupportedPtxVersion:
      skip(std::string("no usable GPU: ") + cudaGetErrorString(status));
    case cudaErrorNoKernelImageForDevice:
      skip("this GPU cannot run the program's code; see WARPGLASS_TEST_ARCHITECTURE");
    default:
      std::fprintf(stderr, "%s:%d: %s: %s\n", file, line, cudaGetErrorName(status),
                   cudaGetErrorString(status));
      std::exit(1);
  }
}

int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, 0));
  return value;
}

int run_cases(int argc, char** argv, const std::map<std::string, std::function<void()>>& cases) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // so that a hang shows how far the program came
  for (int i = 1; i < argc; ++i) {
    const auto found = cases.find(argv[i]);
    if (found == cases.end()) {
      std::fprintf(stderr, "there is no case '%s'; there are:\n", argv[i]);
      for (const auto& known : cases) std::fprintf(stderr, "  %s\n", known.first.c_str());
      return 2;
    }
    found->second();
  }
  return 0;
}

Launch::Launch(const Workload& workload, dim3 grid, dim3 block, unsigned argument)
    : workload_(workload), grid_(grid), block_(block), argument_(argument) {
  const size_t bytes = sizeof(unsigned) * volume(grid) * volume(block);
  check(cudaMalloc(&results_, bytes));
  check(cudaMemset(results_, 0, bytes));
  check(cudaDeviceSynchronize());
}

Launch::~Launch() { cudaFree(results_); }

void Launch::start(cudaStream_t stream) {
  check(cudaLaunchKernel(workload_.kernel, grid_, block_, arguments(), 0, stream));
}

void Launch::verify(Expectation expectation) const {
  std::vector<unsigned> results(volume(grid_) * volume(block_));
  check(cudaDeviceSynchronize());
  check(cudaMemcpy(results.data(), results_, sizeof(unsigned) * results.size(),
                   cudaMemcpyDeviceToHost));
  unsigned wrong = 0;
  for (const bool counted : {false, true}) {
    forget_counted_calls();
    for (unsigned thread = 0; thread < results.size(); ++thread) {
      if ((thread / volume(block_) % expectation.block_stride == 0) != counted) continue;
      const unsigned expected = result_on_host(workload_, thread, argument_);
      if (results[thread] != expected && ++wrong <= 5) {
        std::fprintf(stderr, "%s: thread %u gave %#x, the host %#x\n", workload_.name, thread,
                     results[thread], expected);
      }
    }
  }
  if (wrong != 0) {
    std::fprintf(stderr, "%s: %u of %zu results are wrong\n", workload_.name, wrong,
                 results.size());
    std::exit(1);
  }
  print_counted_calls(expectation.launches);
  // A program may tune itself by these, so they must be the same when it is recorded.
  cudaFuncAttributes needs{};
  if (cudaFuncGetAttributes(&needs, workload_.kernel) != cudaSuccess) return;
  std::printf("%s needs %d registers, %zu local and %zu constant bytes\n", workload_.name,
              needs.numRegs, needs.localSizeBytes, needs.constSizeBytes);
}

void run(const Workload& workload, dim3 grid, dim3 block, unsigned argument) {
  Launch launch(workload, grid, block, argument);
  launch.start();
  launch.verify();
}

}  // namespace gpu_test
