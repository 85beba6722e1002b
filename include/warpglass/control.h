/* Attaches and detaches the probes of `warpglass record --probe` from inside the program. It is
 * C99, and needs no library of Warpglass's (before glibc 2.34, link with -ldl). See
 * docs/reference/probes.md.
 *
 * A call holds for this process's later launches, from any thread. Each gives 0, or does nothing
 * and gives -1 if the program is not running under `record --probe`. */
#ifndef WARPGLASS_CONTROL_H
#define WARPGLASS_CONTROL_H

#include <dlfcn.h>
#include <stdlib.h> /* NOLINT(modernize-deprecated-headers) */

/* NOLINTBEGIN(modernize-*) */
static inline int wg_detail_set_attached(int attached) {
  const char* const collector = getenv("CUDA_INJECTION64_PATH");
  void* library;
  union {
    void* address;
    int (*call)(int);
  } function;
  if (collector == NULL || getenv("WARPGLASS_PROFILE") == NULL) return -1;
  library = dlopen(collector, RTLD_NOW);
  function.address = library != NULL ? dlsym(library, "warpglass_set_attached") : NULL;
  return function.address != NULL ? function.call(attached) : -1;
}

static inline int wg_probes_attach(void) { return wg_detail_set_attached(1); }
static inline int wg_probes_detach(void) { return wg_detail_set_attached(0); }
/* NOLINTEND(modernize-*) */

#endif
