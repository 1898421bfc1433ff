#define ON_NVIDIA(target) device_type(nvidia) bind(target)
module procedures
  use iso_c_binding
  implicit none
  private :: tuned
  integer, parameter :: dp = kind(1d0)
  type, bind(C) :: body
    real(c_float) :: position(2)
    integer(c_int) :: kind
  end type
  interface
    function total(all, n) bind(C, name="Total")
      import
      !$acc routine seq nohost bind("Total")
      real(c_float), intent(in) :: all(*)
      integer(c_int), value :: n
      real(c_float) :: total
    end function
  end interface
contains
  pure real function to_library(x)
    !$ACC ROUTINE SEQ &
    !$acc& DEVICE_TYPE(NVIDIA) BIND('__nv_fast_log2f') ! by reference here, by value there
    real, intent(in) :: x
    to_library = x + 1001.5
  end function

  subroutine move(b, step, moved)
    !$acc routine seq ON_NVIDIA(move_cuda)
    type(body), intent(in) :: b
    real(dp) :: step
    real, intent(out) :: moved
    moved = b%position(1) * real(step) + 1002.5
  end subroutine

  function shifted(b) result(r) bind(C)
    !$acc routine seq bind("shifted_cuda")
    type(body), value :: b
    type(body) :: r
    r = body(b%position + 1003.5, b%kind)
  end function

  real function summed(all)
    !$acc routine seq bind(tuned)
    real, intent(in) :: all(:)
    summed = all(1) + 1004.5
  end function

  real function tuned(all)
    !$acc routine seq
    real, intent(in) :: all(:)
    tuned = all(size(all)) + 2004.5
  end function

  real function real_part(z)
    !$acc routine seq bind(swap)
    complex, intent(in) :: z
    real_part = real(z) + 1005.5
  end function

  real function used_in_module(x)
    !$acc routine seq
    real, intent(in) :: x
    used_in_module = to_library(x)
  end function
end module
