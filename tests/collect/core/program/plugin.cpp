// It starts CUDA while the loader holds its lock, as plugins and Python's extensions may.
#include <cuda.h>
#include <unistd.h>

#include <cstdlib>

[[gnu::constructor]] static void make_context() {
  CUcontext context = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  if (std::getenv("PLUGIN_EXITS") == nullptr) return;
  usleep(50'000);  // for the collector's threads to turn to the new context
  std::exit(3);
}
