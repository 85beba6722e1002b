// Launches the kernels of kernels.cu, which is built in many ways.
#include <cstdio>

#include "harness.h"

using namespace gpu_test;

namespace {

std::function<void()> one_launch(const Workload& workload) {
  return [&workload] { run(workload, 10, 128, 3); };
}

void two_sites() {
  std::printf("first site: %d\nsecond site: %d\n", kFirstSiteLine, kSecondSiteLine);
  run(kTwoSites, 2, 128);
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {{"direct", one_launch(kDirect)},
                    {"two_sites", two_sites},
                    {"recursive", one_launch(kRecursive)},
                    {"function_pointers", one_launch(kFunctionPointers)},
                    {"virtual_calls", one_launch(kVirtualCalls)},
                    {"jump_table", one_launch(kJumpTable)},
                    {"early_exits", one_launch(kEarlyExits)}});
}
