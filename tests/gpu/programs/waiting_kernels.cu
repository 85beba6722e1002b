// Kernels that wait, for the clock or for each other.
#include "callees.cuh"

constexpr unsigned long long kMillisecond = 1'000'000;

__device__ __forceinline__ unsigned long long now() {
  unsigned long long nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

__device__ volatile unsigned flags[2];

// Gives up after ten seconds, so that kernels that do not overlap fail rather than hang.
TRACED unsigned meet_other_kernel(unsigned side) {
  COUNT_CALL(meet_other_kernel);
#ifdef __CUDA_ARCH__
  flags[side] = 1;
  const unsigned long long deadline = now() + 10'000 * kMillisecond;
  while (flags[1 - side] == 0) {
    if (now() > deadline) return 0;
  }
#endif
  return 1;
}

INLINED unsigned ping_thread(unsigned thread, unsigned) {
  return mix(thread + meet_other_kernel(0));
}
WORKLOAD(kPing, ping)

INLINED unsigned pong_thread(unsigned thread, unsigned) {
  return halve(thread * meet_other_kernel(1));
}
WORKLOAD(kPong, pong)

INLINED void pass_time(unsigned milliseconds) {
#ifdef __CUDA_ARCH__
  const unsigned long long end = now() + milliseconds * kMillisecond;
  while (now() < end) __nanosleep(1000);
#endif
}

TRACED void short_pause(unsigned milliseconds) {
  COUNT_CALL(short_pause);
  pass_time(milliseconds);
}

TRACED void long_pause(unsigned milliseconds) {
  COUNT_CALL(long_pause);
  pass_time(milliseconds);
}

// The argument is the long pause; the short one is an eighth of it.
INLINED unsigned long_running_thread(unsigned thread, unsigned argument) {
  long_pause(argument);
  short_pause(argument / 8);
  return mix(thread);
}
WORKLOAD(kLongRunning, long_running)

INLINED unsigned exit_before_pause_thread(unsigned thread, unsigned argument) {
  const unsigned value = exit_if(thread % 2 == 1, thread);
  long_pause(argument);
  return value;
}
WORKLOAD(kExitBeforePause, exit_before_pause)
