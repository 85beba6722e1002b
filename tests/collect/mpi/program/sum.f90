program sum
  use mpi
  use iso_c_binding
  implicit none
  interface
    subroutine start_cuda(flags) bind(c, name="cuInit")
      import
      integer(c_int), value :: flags
    end subroutine
  end interface
  integer :: error
  real(8) :: values(6) = 1

  call start_cuda(0)
  call MPI_Init(error)
  call MPI_Allreduce(MPI_IN_PLACE, values, 6, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
  if (any(values /= 3)) error stop
end program
