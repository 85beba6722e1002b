#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <functional>
#include <vector>

constexpr unsigned kElements = 32U << 20;  // 128 MB of floats, well past any L2 cache

// Ends the program if CUDA has failed.
void check(cudaError_t status);

struct Shape {
  dim3 grid;
  dim3 block;
  unsigned shared_bytes = 0;
  // With more than one, they are timed together, and the kernel's last parameter counts them.
  unsigned launches = 1;
};

// What the host says that a kernel must write to Bench::output.
struct Expected {
  unsigned count = 0;
  std::function<double(unsigned index)> value;
  double tolerance = 0;  // relative, or absolute for values under 1
  bool is_bf16 = false;
};

// Launches kernels, times them and checks a few hundred of their results, spread over the output.
class Bench {
 public:
  // With `is_queued` the GPU gets each timed launch before it may start, so that the times leave
  // out the host's work to launch it, which varies by microseconds from run to run.
  Bench(unsigned repeats, bool is_queued);

  // Whole numbers from -4 to 4, so that their sums are exact in any order.
  [[nodiscard]] float value(size_t index) const { return pattern_[index % pattern_.size()]; }

  template <typename... Parameters, typename... Arguments>
  void run(const char* name, void (*kernel)(Parameters...), const Shape& shape,
           const Expected& expected, Arguments... arguments) {
    [&](Parameters... parameters) {
      void* pointers[] = {&parameters...};
      if (shape.launches > 1) pointers[sizeof...(parameters) - 1] = &launch_number_;
      launch(name, reinterpret_cast<const void*>(kernel), shape, expected, pointers);
    }(arguments...);
  }

  const float* input = nullptr;          // kElements of value()
  const uint16_t* bf16_input = nullptr;  // twice as many
  float* output = nullptr;               // room for kElements
  unsigned sms = 0;
  int architecture = 0;      // 90 for sm_90
  const char* example = "";  // the one that is running
  bool all_right = true;

 private:
  void launch(const char* name, const void* kernel, const Shape& shape, const Expected& expected,
              void** arguments);
  float best_milliseconds(const void* kernel, const Shape& shape, void** arguments);

  unsigned repeats_;
  bool is_queued_;
  unsigned launch_number_ = 0;
  std::vector<float> pattern_;
};

// Each example runs a kernel with one fault and then its cured twin, or one healthy kernel.
struct Example {
  const char* name;
  void (*run)(Bench&);
};

std::vector<Example> healthy_examples();
std::vector<Example> memory_examples();
std::vector<Example> compute_examples();
std::vector<Example> occupancy_examples();
std::vector<Example> stall_examples();
std::vector<Example> rare_stall_examples();
std::vector<Example> pipe_examples();
std::vector<Example> warpgroup_examples();
std::vector<Example> work_examples();

// The first two arguments of Bench::run.
#define KERNEL(name) #name, name
