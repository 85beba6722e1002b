#include <cstdio>
#include <cstdlib>

#include "harness.h"

using namespace gpu_test;

namespace {

// Only the last thread fails.
void failing_assert() {
  Launch launch(kAsserting, 1, 32, 31);
  launch.start();
  std::printf("the kernel ended with %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
  std::exit(3);
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {{"printf", [] { run(kPrinting, 2, 64, 42); }},
                    {"malloc", [] { run(kAllocating, 4, 64); }},
                    {"passing_assert", [] { run(kAsserting, 4, 64, 256); }},
                    {"failing_assert", failing_assert}});
}
