// Of three warpgroups with 168 registers a thread, one gives up all but 24 and two grow to 240.
// ptxas gives each register budget its own copy of `mix`, and only one of them a symbol.
#include "register_pressure.cuh"

INLINED unsigned register_trade_thread(unsigned thread, unsigned argument) {
  if (thread % 384 < 128) {
#ifdef __CUDA_ARCH__
    asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
#endif
    return hold_across_calls<8>(thread, argument);
  }
#ifdef __CUDA_ARCH__
  asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
#endif
  return hold_across_calls<220>(thread, argument);
}
WORKLOAD(kRegisterTrade, register_trade, __launch_bounds__(384, 1))
