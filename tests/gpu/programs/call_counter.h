#pragma once

namespace gpu_test {

struct CallNode;

// Counts one call, under the calls that are open, while the host runs a thread's code.
class CountedCall {
 public:
  explicit CountedCall(const char* function);
  CountedCall(const CountedCall&) = delete;
  CountedCall& operator=(const CountedCall&) = delete;
  ~CountedCall();

 private:
  CallNode* caller_;
};

// Thrown on the host where the GPU's thread exits.
struct ThreadExit {};

// Prints the line "expect KERNEL/CALLER/FUNCTION CALLS" for each path counted, the kernel's own
// first, and all of that once for each launch.
void print_counted_calls(unsigned launches);

void forget_counted_calls();

}  // namespace gpu_test
