program user
  use openacc
  use procedures
  implicit none
  real, parameter :: bound(*) = [3., 2006.5, 2005.5, 2007.5, 2007.5, 2009.5, 2008.5, 2014.5]
  real, parameter :: unbound(*) = [1009.5, 1004.5, 1005.5, 1005.5, 1006.5, 1009.5, 1008.5, 0.]
  interface
    real function old(x, n)
      !$acc routine seq
      real x
      integer n
    end function
  end interface
  real :: got(size(bound)), x, three(3)
  logical :: is_on_gpu
  type(body) :: b

  x = real(command_argument_count() + 1)
  three = [x, 2., 3.]
  is_on_gpu = acc_get_device_type() /= acc_device_host
  got = 0
  !$acc parallel num_gangs(1) vector_length(32) copy(got) copyin(three) private(b)
  got(1) = used_in_module(8 * x)
  call move(body([x, 2.], 0), 2d0 * x, got(2))
  b = shifted(body([x, 2.], 5))
  got(3) = b%position(2)
  got(4) = summed(three)
  got(5) = real_part(cmplx(x, 2.))
  got(6) = old(x, 3)
  got(7) = inner(x)
  if (is_on_gpu) got(8) = total(three, 3)
  !$acc end parallel
  if (any(abs(got - merge(bound, unbound, is_on_gpu)) > 0)) print *, got
  print '(i0, 2a)', count(abs(got - merge(bound, unbound, is_on_gpu)) > 0), ' wrong on the ', &
    trim(merge('GPU ', 'host', is_on_gpu))
contains
  real function inner(y)
    !$acc routine seq bind("inner_cuda")
    real, intent(in) :: y
    inner = y + 1007.5
  end function
end program
