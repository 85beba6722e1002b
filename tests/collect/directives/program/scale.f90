program scale
  use iso_c_binding
  implicit none
  interface
    subroutine start_cuda(flags) bind(c, name="cuInit")
      import
      integer(c_int), value :: flags
    end subroutine
  end interface
  real :: values(100) = 1
  integer :: i, step

  call start_cuda(0)
  !$acc enter data copyin(values)
  do step = 1, 3
    !$acc parallel loop present(values)
    do i = 1, 100
      values(i) = 2 * values(i)
    end do
  end do
  !$acc update self(values)
  !$acc exit data delete(values)
  if (any(values /= 8)) error stop
end program
