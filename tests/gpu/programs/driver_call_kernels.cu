// Kernels that call functions whose code is the driver's.
#include <cassert>
#include <cstdio>
#include <cstdlib>

#include "callees.cuh"

TRACED void greet(unsigned argument) {
  COUNT_CALL(greet);
#ifdef __CUDA_ARCH__
  // Every line is the same, because their order is not defined.
  printf("hello from the GPU: %u %.1f %s\n", argument, 2.5, "text");
#else
  const gpu_test::CountedCall print("vprintf");
#endif
}

INLINED unsigned printing_thread(unsigned thread, unsigned argument) {
  if (thread % 19 == 0) greet(argument);
  return mix(thread);
}
WORKLOAD(kPrinting, printing)

TRACED unsigned swap_in(volatile unsigned* place, unsigned value) {
  COUNT_CALL(swap_in);
  *place = value;
  return *place + 1;
}

INLINED unsigned allocating_thread(unsigned thread, unsigned) {
  if (thread % 3 == 0) return mix(thread);
  unsigned* memory;
  {
    COUNT_CALL(malloc);
    memory = static_cast<unsigned*>(malloc(sizeof(unsigned) * (1 + thread % 4)));
  }
  const unsigned value = swap_in(memory, thread);
  COUNT_CALL(free);
  free(memory);
  return value;
}
WORKLOAD(kAllocating, allocating)

TRACED unsigned require_below(unsigned value, unsigned limit) {
  COUNT_CALL(require_below);
  assert(value < limit);
  return value + 1;
}

INLINED unsigned asserting_thread(unsigned thread, unsigned argument) {
  return mix(require_below(thread, argument));
}
WORKLOAD(kAsserting, asserting)
