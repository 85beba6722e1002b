#include "harness.h"

extern "C" __attribute__((visibility("default"))) void run_plugin(unsigned argument) {
  gpu_test::run(gpu_test::kDirect, 10, 128, argument);
}
