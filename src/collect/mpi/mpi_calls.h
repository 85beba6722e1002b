#pragma once

namespace warpglass::collect::mpi {

// From now on, the MPI calls of all code that is loaded go to NvtxLog. Those of Fortran and Python
// come through their bindings. See Interposer.
void follow_calls();

}  // namespace warpglass::collect::mpi
