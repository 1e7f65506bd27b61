! Makes the calls that a Fortran binding may serve without MPI's C function, and those for which it converts arrays of
! handles. It follows the rules of mpi_bindings.F90. The test blanks the lines that end in "MPI 1", "MPI 4" or "F08"
! for a binding that lacks those calls.
#ifdef F08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif
module callbacks
#if defined F08
    use mpi_f08
    use, intrinsic :: iso_c_binding
#elif defined MODULE
    use mpi
#endif
    implicit none
#ifdef HEADER
    include 'mpif.h'
#endif
    integer :: deleted = 0, handled = 0
contains
    subroutine count_deletion(comm, keyval, value, state, error)
        HANDLE(MPI_Comm) :: comm
        integer :: keyval, error
        integer(kind=MPI_ADDRESS_KIND) :: value, state
        deleted = deleted + int(value * state)
        error = MPI_SUCCESS
    end subroutine

    subroutine count_comm_error(comm, code)
        HANDLE(MPI_Comm) :: comm
        integer :: code
        handled = handled + 1
    end subroutine

    subroutine count_win_error(win, code)
        HANDLE(MPI_Win) :: win
        integer :: code
        handled = handled + 10
    end subroutine

    subroutine ignore_file_error(file, code)
        HANDLE(MPI_File) :: file
        integer :: code
    end subroutine

    subroutine multiply(left, right, count, datatype)
        integer :: count
        HANDLE(MPI_Datatype) :: datatype
#ifdef F08
        type(c_ptr), value :: left, right
        integer, pointer :: factors(:), products(:)
        call c_f_pointer(left, factors, [count])
        call c_f_pointer(right, products, [count])
        products = factors * products
#else
        integer :: left(count), right(count)
        right = left * right
#endif
    end subroutine
end module

program uses_callbacks
    use callbacks
    implicit none
    HANDLE(MPI_Comm) :: comm
    HANDLE(MPI_Win) :: win
    HANDLE(MPI_Datatype) :: pair, matched, old
    HANDLE(MPI_Errhandler) :: handler
    HANDLE(MPI_Op) :: op
    HANDLE(MPI_Info) :: info
    HANDLE(MPI_Request) :: requests(6)
    integer :: error, rank, keyval, number, length, numbers(3)
    integer(kind=MPI_ADDRESS_KIND) :: value, base
    integer(kind=MPI_ADDRESS_KIND), parameter :: none = 0, large = 2_MPI_ADDRESS_KIND**40, two = 2, five = 5
    character(len=20) :: key, text
    logical :: found

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_dup(MPI_COMM_WORLD, comm, error)

    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, count_deletion, keyval, five, error)
    call MPI_Comm_get_attr(comm, keyval, value, found, error)
    if (found) error stop 'an attribute before it was set'
    call MPI_Comm_set_attr(comm, keyval, two, error)
    call MPI_Comm_set_attr(comm, keyval, five, error)
    call MPI_Comm_get_attr(comm, keyval, value, found, error)
    call MPI_Comm_delete_attr(comm, keyval, error)
    call MPI_Comm_free_keyval(keyval, error)
    if (.not. found .or. value /= 5 .or. deleted /= 35) error stop 'wrong attribute of a communicator'

    call MPI_Keyval_create(MPI_NULL_COPY_FN, MPI_NULL_DELETE_FN, keyval, 0, error) ! MPI 1
    call MPI_Attr_put(comm, keyval, -7, error) ! MPI 1
    call MPI_Attr_get(comm, keyval, number, found, error) ! MPI 1
    call MPI_Keyval_free(keyval, error) ! MPI 1
    if (.not. found .or. number /= -7) error stop 'wrong old attribute' ! MPI 1
    call MPI_Errhandler_create(count_comm_error, handler, error) ! MPI 1
    call MPI_Errhandler_free(handler, error) ! MPI 1
    call MPI_Type_struct(2, [1, 1], [0, 12], [MPI_INTEGER, MPI_UB], old, error) ! MPI 1
    call MPI_Type_free(old, error) ! MPI 1

    call MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 4, matched, error)
    call MPI_Type_contiguous(2, matched, pair, error)
    call MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, keyval, none, error)
    call MPI_Type_set_attr(pair, keyval, large, error)
    call MPI_Type_get_attr(pair, keyval, value, found, error)
    if (.not. found .or. value /= large) error stop 'wrong attribute of a datatype'

    call MPI_Win_create(numbers, none, 1, MPI_INFO_NULL, comm, win, error)
    call MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN, keyval, none, error)
    call MPI_Win_set_attr(win, keyval, large, error)
    call MPI_Win_get_attr(win, keyval, value, found, error)
    if (.not. found .or. value /= large) error stop 'wrong attribute of a window'

    call MPI_Comm_create_errhandler(count_comm_error, handler, error)
    call MPI_Comm_set_errhandler(comm, handler, error)
    call MPI_Comm_call_errhandler(comm, MPI_ERR_OTHER, error)
    call MPI_Win_create_errhandler(count_win_error, handler, error)
    call MPI_Win_set_errhandler(win, handler, error)
    call MPI_Win_call_errhandler(win, MPI_ERR_OTHER, error)
    call MPI_File_create_errhandler(ignore_file_error, handler, error)
    call MPI_Errhandler_free(handler, error)
    call MPI_Win_free(win, error)
    if (handled /= 11) error stop 'wrong error handler'

    call MPI_Op_create(multiply, .true., op, error)
    call MPI_Allreduce(rank + 3, number, 1, MPI_INTEGER, op, comm, error)
    call MPI_Op_free(op, error)
    if (number /= 12) error stop 'wrong product'

    call MPI_Info_create(info, error)
    call MPI_Info_set(info, 'colour', 'dark red', error)
    call MPI_Info_get_nthkey(info, 0, key, error)
    call MPI_Info_get(info, 'shape', len(text), text, found, error)
    call MPI_Info_get(info, key, len(text), text, found, error)
    length = len(text) ! MPI 4
    call MPI_Info_get_string(info, key, length, text, found, error) ! MPI 4
    if (.not. found .or. text /= 'dark red') error stop 'wrong info'

    ! Small sends may all get one handle, and the binding passes copies of the handles.
    call MPI_Isend(rank, 1, MPI_INTEGER, 1 - rank, 1, comm, requests(1), error)
    call MPI_Isend(rank, 1, MPI_INTEGER, 1 - rank, 2, comm, requests(2), error)
    call MPI_Isend(rank, 1, MPI_INTEGER, 1 - rank, 3, comm, requests(3), error)
    call MPI_Irecv(numbers(1), 1, MPI_INTEGER, 1 - rank, 1, comm, requests(4), error)
    call MPI_Irecv(numbers(2), 1, MPI_INTEGER, 1 - rank, 2, comm, requests(5), error)
    call MPI_Irecv(numbers(3), 1, MPI_INTEGER, 1 - rank, 3, comm, requests(6), error)
    call MPI_Wait(requests(5), MPI_STATUS_IGNORE, error)
    call MPI_Waitall(6, requests, MPI_STATUSES_IGNORE, error)

    number = rank
    call MPI_Get_address(number, base, error)
    call MPI_Type_create_hindexed(1, [1], [base], MPI_INTEGER, pair, error)
    call MPI_Type_commit(pair, error)
    call MPI_Bcast(MPI_BOTTOM, 1, pair, 1, comm, error)
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found) ! F08
    call MPI_Finalize(error)
end program
