#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <functional>
#include <map>
#include <string>

#include "workload.h"

namespace gpu_test {

// Ends the program with the status that makes its test skip.
[[noreturn]] void skip(const std::string& reason);

// Ends the program on an error; it skips if the GPU is missing or cannot run this code.
void check(cudaError_t status, const char* file = __builtin_FILE(), int line = __builtin_LINE());

int device_attribute(cudaDeviceAttr attribute);

// Runs the cases that the arguments name, in order.
int run_cases(int argc, char** argv, const std::map<std::string, std::function<void()>>& cases);

struct Expectation {
  unsigned launches = 1;
  unsigned block_stride = 1;  // calls are counted in one block in this many
};

// A workload with its grid and the memory for its results.
class Launch {
 public:
  Launch(const Workload& workload, dim3 grid, dim3 block, unsigned argument = 0);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  void start(cudaStream_t stream = nullptr);

  // Waits for the GPU, ends the program if a result differs from the host's, and prints the calls
  // that the host counted. One host thread at a time.
  void verify(Expectation expectation = {}) const;

  // For other ways of launching.
  void** arguments() { return arguments_.data(); }
  [[nodiscard]] const unsigned* results() const { return static_cast<unsigned*>(results_); }

 private:
  Workload workload_;
  dim3 grid_;
  dim3 block_;
  unsigned argument_;
  void* results_ = nullptr;
  std::array<void*, 2> arguments_{&results_, &argument_};
};

// One launch, started and verified.
void run(const Workload& workload, dim3 grid, dim3 block, unsigned argument = 0);

}  // namespace gpu_test
