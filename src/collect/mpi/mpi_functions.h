#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace warpglass::collect::mpi {

// A function of MPI that is recorded, with the positions of some of its arguments. Every argument
// is a pointer or an integer in every MPI, so one build serves them all.
struct MpiFunction {
  static constexpr int kAbsent = -1;
  enum class Count : uint8_t { kOne, kSameForEachMember, kListByMember };

  std::string_view name;  // without "MPI_"
  size_t arguments;
  int communicator = kAbsent;  // of a collective
  int count = kAbsent;         // the buffer stands before it
  int type = count + 1;
  Count counts = Count::kOne;
};

constexpr size_t kMostArguments = 12;

// Those that only ask, such as MPI_Test, are left out, since programs call them in loops.
constexpr auto kMpiFunctions = [] {
  using enum MpiFunction::Count;
  return std::to_array<MpiFunction>({
      {"Send", 6, -1, 1},
      {"Bsend", 6, -1, 1},
      {"Rsend", 6, -1, 1},
      {"Ssend", 6, -1, 1},
      {"Isend", 7, -1, 1},
      {"Issend", 7, -1, 1},
      {"Sendrecv", 12, -1, 1},
      {"Sendrecv_replace", 9, -1, 1},
      {"Put", 8, -1, 1},
      {"Get", 8, -1, 1},
      {"Accumulate", 9, -1, 1},
      {"Recv", 7},
      {"Irecv", 7},
      {"Probe", 4},
      {"Start", 1},
      {"Startall", 2},
      {"Wait", 2},
      {"Waitall", 3},
      {"Waitany", 4},
      {"Waitsome", 5},
      {"Win_fence", 2},
      {"Win_flush", 2},
      {"Win_flush_all", 1},
      {"Win_unlock", 2},
      {"Barrier", 1, 0},
      {"Ibarrier", 2, 0},
      {"Bcast", 5, 4, 1},
      {"Ibcast", 6, 4, 1},
      {"Reduce", 7, 6, 2},
      {"Ireduce", 8, 6, 2},
      {"Allreduce", 6, 5, 2},
      {"Iallreduce", 7, 5, 2},
      {"Scan", 6, 5, 2},
      {"Exscan", 6, 5, 2},
      {"Reduce_scatter", 6, 5, 2, 3, kListByMember},
      {"Reduce_scatter_block", 6, 5, 2, 3, kSameForEachMember},
      {"Gather", 8, 7, 1},
      {"Gatherv", 9, 8, 1},
      {"Scatter", 8, 7, 4},
      {"Scatterv", 9, 8, 5},
      {"Allgather", 7, 6, 4},
      {"Iallgather", 8, 6, 4},
      {"Allgatherv", 8, 7, 1},
      {"Alltoall", 7, 6, 4, 5, kSameForEachMember},
      {"Ialltoall", 8, 6, 4, 5, kSameForEachMember},
      {"Alltoallv", 9, 8, 1, 3, kListByMember},
      {"Ialltoallv", 10, 8, 1, 3, kListByMember},
      {"Alltoallw", 9, 8},
      {"Neighbor_allgather", 7, 6},
      {"Neighbor_alltoall", 7, 6},
      {"Neighbor_alltoallv", 9, 8},
  });
}();

}  // namespace warpglass::collect::mpi
