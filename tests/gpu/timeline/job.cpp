// An MPI job whose ranks compute, exchange their edges in a ring, and sum. A fault can be planted.
#include <mpi.h>

#include <vector>

#include "../programs/harness.h"
#include "case_kernels.h"

namespace {

using gpu_test::check;

constexpr int kSteps = 40;
constexpr int kSlowRank = 2;
constexpr unsigned kUsualWork = 200'000;
constexpr int kUsualEdgeBytes = 1 << 10;

void run_steps(unsigned slow_ranks_work, int edge_bytes) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::vector<char> own(edge_bytes);
  std::vector<char> neighbours(edge_bytes);
  check(cudaFree(nullptr));
  MPI_Barrier(MPI_COMM_WORLD);
  for (int step = 0; step < kSteps; ++step) {
    launch_work(rank == kSlowRank ? slow_ranks_work : kUsualWork);
    check(cudaDeviceSynchronize());
    MPI_Sendrecv(own.data(), edge_bytes, MPI_BYTE, (rank + 1) % ranks, 0, neighbours.data(),
                 edge_bytes, MPI_BYTE, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    double residual = step;
    MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status =
      gpu_test::run_cases(argc, argv,
                          {{"even", [] { run_steps(kUsualWork, kUsualEdgeBytes); }},
                           {"slow_rank", [] { run_steps(3 * kUsualWork, kUsualEdgeBytes); }},
                           {"exposed_exchange", [] { run_steps(kUsualWork, 16 << 20); }}});
  MPI_Finalize();
  return status;
}
