// Each function that the collector looks for succeeds and does nothing, unless another file has it.
#include "cuda/cupti_functions.h"
#include "cuda/more_driver.h"

#define WARPGLASS_STUB(name)                                  \
  [[gnu::weak]] int stub_##name() asm(WARPGLASS_QUOTE(name)); \
  int stub_##name() { return 0; }

// CUPTI 12.4 lacks these two.
asm(".hidden cuptiActivityEnableDriverApi, cuptiActivityEnableRuntimeApi");

WARPGLASS_DRIVER_FUNCTIONS(WARPGLASS_STUB)
WARPGLASS_CUPTI_FUNCTIONS(WARPGLASS_STUB)
WARPGLASS_MORE_FUNCTIONS(WARPGLASS_STUB)
