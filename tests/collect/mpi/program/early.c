/* With FIRST, a library whose initializer starts CUDA. With SECOND, one that needs that to have
   ended, and calls MPI. Otherwise a program that loads the second as Python would. */
#include <stdlib.h>

#if defined(FIRST)
int cuInit(unsigned flags);
int first_is_ready;
__attribute__((constructor)) static void start(void) { first_is_ready = cuInit(0) == 0; }
#elif defined(SECOND)
#include <mpi.h>
extern int first_is_ready;
__attribute__((constructor)) static void start(void) {
  if (!first_is_ready) abort();
}
int meet(void) { return MPI_Init(NULL, NULL) || MPI_Barrier(MPI_COMM_WORLD) || MPI_Finalize(); }
#else
#include <dlfcn.h>
int main(void) { return ((int (*)(void))dlsym(dlopen(getenv("LIBRARY"), RTLD_LAZY), "meet"))(); }
#endif
