! Fortran's own I/O, on one rank. The statements marked "site" each reach the file at once.
program units
    use mpi_f08
    implicit none
    integer :: i, numbers(100)

    call MPI_Init()
    numbers = [(i, i = 1, size(numbers))]
    open (10, file='out/stream.dat', access='stream') ! site
    do i = 1, 3
        write (10) numbers
        flush (10) ! site
        write (10) numbers(1:10)
        flush (10) ! site
    end do
    close (10) ! site

    open (11, file='out/left_open.txt') ! site
    write (11, *) 'before the end of MPI'
    call MPI_Finalize()
    write (11, *) 'and after it'
end program
