// Makes tests/collect/counters/h100.image: save_counter_image FILE. The image holds the verdict
// set for three kernels. Without a file it only launches them, so that another tool can measure.
#include "base/compression.h"
#include "base/files.h"
#include "cuda/driver.h"
#include "cuda/metric_plan.h"
#include "cuda/range_session.h"
#include "harness.h"
#include "measured.h"

namespace {

constexpr unsigned kValues = 1U << 27;

void launch_kernels(void* values) {
  using namespace gpu_test;
  void* argument = static_cast<void*>(&values);
  check(cudaLaunchKernel(kChase, 132, 32, &argument, 0, nullptr));
  check(cudaLaunchKernel(kCosines, 2112, 256, &argument, 0, nullptr));
  check(cudaLaunchKernel(kAddOne, kValues / 256, 256, &argument, 0, nullptr));
  check(cudaDeviceSynchronize());
}

void save_image(const char* file, void* values) {
  using namespace warpglass;
  CUcontext context = nullptr;
  warpglass::cuda::driver().cuCtxGetCurrent(&context);
  const warpglass::cuda::MetricPlan plan(
      warpglass::cuda::MetricCatalog(warpglass::cuda::chip_of_device(0)), {true});
  warpglass::cuda::RangeSession session(context, plan.counted(), plan.configuration().image,
                                        {.capacity = 3});
  session.start();
  launch_kernels(values);
  session.stop();
  session.decode();
  Bytes saved;
  append_varint(saved, session.image().size());
  append_blob(saved, zstd_compress(session.image()));
  write_file(file, saved);
}

}  // namespace

int main(int argc, char** argv) {
  void* values = nullptr;
  gpu_test::check(cudaMalloc(&values, kValues * sizeof(unsigned)));
  gpu_test::check(cudaMemset(values, 0, kValues * sizeof(unsigned)));
  if (argc > 1) {
    save_image(argv[1], values);
  } else {
    launch_kernels(values);
  }
}
