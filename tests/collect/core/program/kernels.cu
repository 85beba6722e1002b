// Each is compiled into a cubin of its own, as KERNEL names it. The fake driver acts their parts.
#if defined(KERNEL_await_flag)
extern "C" __global__ void await_flag(const volatile int* flag) {
  while (*flag == 0) {
  }
}
#else
extern "C" __global__ void KERNEL(int* cells) { cells[blockIdx.x] += 1; }
#endif
