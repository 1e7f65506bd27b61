! One program for MPI's three Fortran bindings: -DHEADER, -DMODULE or -DF08. It checks its own results. Each MPI call is
! on a line of its own and runs once, so this source is the account of what the trace must hold.
#ifdef F08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif
program bindings
#if defined F08
    use mpi_f08
#elif defined MODULE
    use mpi
#endif
    implicit none
#ifdef HEADER
    include 'mpif.h'
#endif
    HANDLE(MPI_Comm) :: grid, row
    HANDLE(MPI_File) :: file
    HANDLE(MPI_Request) :: requests(2)
    HANDLE(MPI_Datatype) :: types(2)
    character(len=64) :: name
    integer :: error, rank, ranks, mine(2), theirs(2), total(2), counts(2), places(2)
    integer(kind=MPI_OFFSET_KIND) :: offset
    integer(kind=MPI_ADDRESS_KIND) :: largest_tag
    logical :: found

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call MPI_Barrier(MPI_COMM_WORLD, error)

    mine = [rank + 1, 10]
    total = mine
    call MPI_Allreduce(MPI_IN_PLACE, total, 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    if (ranks /= 2 .or. any(total /= [3, 20])) error stop 'wrong sum'

    call MPI_Irecv(theirs, 2, MPI_INTEGER, 1 - rank, 7, MPI_COMM_WORLD, requests(1), error)
    call MPI_Isend(mine, 2, MPI_INTEGER, 1 - rank, 7, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    call MPI_Sendrecv_replace(theirs, 2, MPI_INTEGER, 1 - rank, 8, MPI_ANY_SOURCE, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    if (any(theirs /= mine)) error stop 'wrong message'

    ! For these two, mpi_f08 first asks MPI how long the arrays are.
    counts = 1
    places = [0, 4]
    types = MPI_INTEGER
    call MPI_Alltoallw(mine, counts, places, types, theirs, counts, places, types, MPI_COMM_WORLD, error)
    call MPI_Cart_create(MPI_COMM_WORLD, 2, [2, 1], [.false., .true.], .false., grid, error)
    call MPI_Cart_sub(grid, [.true., .false.], row, error)
    call MPI_Comm_free(row, error)

    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, largest_tag, found, error)
    if (.not. found .or. largest_tag < 32767 .or. largest_tag > huge(rank)) error stop 'wrong attribute'

    name = 'out/padded.dat'
    offset = 8 * rank
    call MPI_File_open(grid, name, MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, error)
    call MPI_File_write_at(file, offset, mine, 2, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    call MPI_File_close(file, error)
    call MPI_Finalize(error)
end program
