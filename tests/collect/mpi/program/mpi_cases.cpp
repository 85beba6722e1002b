// Three ranks of a real MPI on the fake driver. Rank 0 prints what they have computed.
#include <mpi.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <numeric>

#include "collect/core/program/kernels_by_name.h"

namespace {

int rank = 0;
std::array<double, 64> given;
std::array<double, 64> taken;

// The handle of a communicator that is freed comes back as the next one's.
void in_groups() {
  for (const int colour : {rank % 2, rank / 2}) {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, colour, rank, &part);
    MPI_Barrier(part);
    MPI_Comm_free(&part);
  }
}

// MPI would end the program if it were asked about any of these types.
void with_arguments_that_do_not_count() {
  MPI_Allgather(MPI_IN_PLACE, 9, MPI_DATATYPE_NULL, given.data(), 2, MPI_DOUBLE, MPI_COMM_WORLD);
  if (rank == 0) {
    MPI_Gather(MPI_IN_PLACE, 9, MPI_DATATYPE_NULL, taken.data(), 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  } else {
    MPI_Gather(given.data(), 1, MPI_DOUBLE, nullptr, 9, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
  }
  MPI_Comm lenient = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &lenient);
  MPI_Comm_set_errhandler(lenient, MPI_ERRORS_RETURN);
  given[0] += MPI_Send(given.data(), 9, MPI_DATATYPE_NULL, 0, 0, lenient) != MPI_SUCCESS ? 1 : 0;
  MPI_Comm_free(&lenient);
}

void exchange() {
  MPI_Sendrecv(given.data(), 5, MPI_DOUBLE, rank == 2 ? MPI_PROC_NULL : rank + 1, 0, &taken[10], 5,
               MPI_DOUBLE, rank == 0 ? MPI_PROC_NULL : rank - 1, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  const std::array counts{2, 2, 2};
  const std::array starts{0, 2, 4};
  MPI_Alltoallv(&taken[10], counts.data(), starts.data(), MPI_DOUBLE, &given[20], counts.data(),
                starts.data(), MPI_DOUBLE, MPI_COMM_WORLD);
}

}  // namespace

int main() {
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::iota(given.begin(), given.end(), rank);
  // It is bound by the time at which the collector starts, and the other functions are not.
  MPI_Barrier(MPI_COMM_WORLD);
  cuInit(0);
  CUcontext context = nullptr;
  cuDevicePrimaryCtxRetain(&context, 0);
  in_groups();
  with_arguments_that_do_not_count();
  exchange();
  for (int step = 0; step < 5; ++step) {
    cuLaunchKernel(kernel("step"), 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
    if (rank == 1) usleep(100'000);
    MPI_Allreduce(given.data(), taken.data(), given.size(), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  if (rank == 0) std::printf("%g\n", std::accumulate(taken.begin(), taken.end(), 0.0));
  return MPI_Finalize();
}
