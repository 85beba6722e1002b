// Opens a library with kernels after CUDA has started, closes it, and does both again.
#include <dlfcn.h>

#include <cstdio>

#include "harness.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: plugin_host LIBRARY\n", stderr);
    return 2;
  }
  gpu_test::check(cudaFree(nullptr));
  for (unsigned round = 0; round < 2; ++round) {
    void* library = dlopen(argv[1], RTLD_NOW);
    void* entry = library != nullptr ? dlsym(library, "run_plugin") : nullptr;
    if (entry == nullptr) {
      std::fprintf(stderr, "%s\n", dlerror());
      return 1;
    }
    reinterpret_cast<void (*)(unsigned)>(entry)(round);
    dlclose(library);
  }
}
