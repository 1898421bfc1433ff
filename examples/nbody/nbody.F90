! A star cluster under its own gravity, by direct summation and leapfrog steps.
!     nbody-fortran [BODIES [STEPS]]
! It fails if the total energy drifts.
module gravity
  implicit none
  type body
    real :: position(3), mass
  end type
  type vector
    real :: parts(3)
  end type
  real, parameter :: softening = 1e-3
contains
  ! CUDA takes `count` and `self` by value, and `bodies` by its address.
  function pull(bodies, count, self)
#ifdef UNBOUND
    !$acc routine seq
#else
    !$acc routine seq device_type(nvidia) bind("pull_cuda")
#endif
    integer, intent(in) :: count
    type(body), intent(in) :: bodies(count), self
    type(vector) :: pull
    real :: offset(3), square
    integer :: i

    pull%parts = 0
    do i = 1, count
      offset = bodies(i)%position - self%position
      square = sum(offset**2) + softening
      pull%parts = pull%parts + offset * (bodies(i)%mass / (square * sqrt(square)))
    end do
  end function

  subroutine kick(bodies, velocities, count, time)
    integer, value :: count
    type(body), intent(in) :: bodies(count)
    type(vector), intent(inout) :: velocities(count)
    real, value :: time
    type(vector) :: acceleration
    integer :: i

    !$acc parallel loop gang vector vector_length(128) private(acceleration) present(bodies, velocities)
    do i = 1, count
      acceleration = pull(bodies, count, bodies(i))
      velocities(i)%parts = velocities(i)%parts + acceleration%parts * time
    end do
  end subroutine

  subroutine drift(bodies, velocities, count, time)
    integer, value :: count
    type(body), intent(inout) :: bodies(count)
    type(vector), intent(in) :: velocities(count)
    real, value :: time
    integer :: i

    !$acc parallel loop gang vector present(bodies, velocities)
    do i = 1, count
      bodies(i)%position = bodies(i)%position + velocities(i)%parts * time
    end do
  end subroutine

  function energy(bodies, velocities, count)
    integer, value :: count
    type(body), intent(in) :: bodies(count)
    type(vector), intent(in) :: velocities(count)
    double precision :: energy, total, per_mass
    integer :: i, j

    total = 0
    !$acc parallel loop gang vector reduction(+:total) private(per_mass) present(bodies, velocities)
    do i = 1, count
      per_mass = sum(velocities(i)%parts**2) / 2
      !$acc loop seq
      do j = 1, i - 1
        per_mass = per_mass - bodies(j)%mass / sqrt(sum((bodies(j)%position - bodies(i)%position)**2) + softening)
      end do
      total = total + bodies(i)%mass * per_mass
    end do
    energy = total
  end function
end module

program nbody
  use gravity
  use iso_fortran_env, only: int64
  use openacc
  implicit none
  real, parameter :: time_step = 1e-3, drift_limit = 1e-3
  type(body), allocatable :: bodies(:)
  type(vector), allocatable :: velocities(:)
  double precision :: before, after
  integer(int64) :: started, ended, ticks_a_second
  integer :: count, steps, step

  count = argument(1, 4096)
  steps = argument(2, 20)
  if (count < 2 .or. steps < 1) error stop 'usage: nbody-fortran [BODIES [STEPS]]'
  call start()
  !$acc data copy(bodies, velocities)
  before = energy(bodies, velocities, count)
  call kick(bodies, velocities, count, time_step / 2)
  call system_clock(started, ticks_a_second)
  do step = 1, steps
    call drift(bodies, velocities, count, time_step)
    call kick(bodies, velocities, count, merge(time_step, time_step / 2, step < steps))
  end do
  call system_clock(ended)
  after = energy(bodies, velocities, count)
  !$acc end data
  print '(i0, 3a, f0.2, a, f9.6, a, f9.6)', count, ' bodies on the ', &
    trim(merge('host', 'GPU ', acc_get_device_type() == acc_device_host)), ': ', &
    1d-9 * count * count * steps * ticks_a_second / (ended - started), &
    ' billion interactions a second; energy from ', before, ' to ', after
  if (.not. abs(after / before - 1) < drift_limit) error stop 'the energy has drifted'
contains
  integer function argument(number, default)
    integer, intent(in) :: number, default
    character(32) :: text
    integer :: status

    argument = default
    if (command_argument_count() < number) return
    call get_command_argument(number, text)
    read (text, *, iostat=status) argument
    if (status /= 0) argument = 0
  end function

  ! A uniform ball that spins about its z axis.
  subroutine start()
    real :: chance(3), radius, height, angle, across
    integer :: i

    allocate (bodies(count), velocities(count))
    call random_init(repeatable=.true., image_distinct=.false.)
    do i = 1, count
      call random_number(chance)
      radius = chance(1)**(1. / 3)
      height = 2 * chance(2) - 1
      angle = 8 * atan(1.) * chance(3)
      across = radius * sqrt(1 - height**2)
      bodies(i) = body([across * cos(angle), across * sin(angle), radius * height], 1. / count)
      velocities(i) = vector([-bodies(i)%position(2) / 2, bodies(i)%position(1) / 2, 0.])
    end do
  end subroutine
end program
