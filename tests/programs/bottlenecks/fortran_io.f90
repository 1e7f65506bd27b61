! Deliberate bottlenecks in Fortran I/O statements for `rondo diagnose`. bottleneck.h describes the arguments.
program records
    use mpi_f08
    implicit none
    integer, parameter :: count = 2**17
    character(len=32) :: plant, health, path
    real(8), allocatable :: values(:, :)
    integer :: rank, i
    logical :: exists

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call get_command_argument(1, plant)
    call get_command_argument(2, health)
    allocate (values(4, count), source=1d0)
    write (path, '(a, i0)') 'out/rank', rank
    open (10, file=path, access='stream')
    if (health /= 'faulty') then
        write (10) values
    else if (plant == 'small-writes') then
        do i = 1, count
            write (10) values(:, i)
            flush (10) ! small-writes
        end do
    else
        do i = 1, count
            inquire (file='out/stop', exist=exists) ! metadata-heavy
        end do
    end if
    close (10)
    call MPI_Finalize()
end program
