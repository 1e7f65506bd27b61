/* Passes rubbish wherever MPI must ignore an argument, makes calls that fail, and checks every result. */
#include "check.h"

#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MOST_RANKS = 8 };

static int rank, size, all[MOST_RANKS], ones[MOST_RANKS], places[MOST_RANKS];
static void *unreadable;

static void check_all(void)
{
    for (int i = 0; i < size; i++) {
        CHECK(all[i] == i + 1);
        all[i] = i == rank ? i + 1 : 0;
    }
}

static void as_root(void)
{
    MPI_Gather(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, all, 1, MPI_INT, 0, MPI_COMM_WORLD);
    check_all();
    MPI_Gatherv(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, all, ones, places, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Scatter(all, 1, MPI_INT, MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
    MPI_Scatterv(all, ones, places, MPI_INT, MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
    check_all();
    int sum = 1;
    MPI_Reduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    CHECK(sum == size * (size + 1) / 2);
}

static void off_the_root(void)
{
    int mine = rank + 1, first = 0, second = 0;
    const int *counts = rank == 1 ? NULL : unreadable;
    MPI_Gather(&mine, 1, MPI_INT, NULL, -1, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
    MPI_Gatherv(&mine, 1, MPI_INT, NULL, counts, counts, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
    MPI_Scatter(NULL, -1, MPI_DATATYPE_NULL, &first, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Scatterv(NULL, counts, counts, MPI_DATATYPE_NULL, &second, 1, MPI_INT, 0, MPI_COMM_WORLD);
    CHECK(first == mine && second == mine);
    MPI_Reduce(&mine, NULL, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
}

static void in_place_everywhere(void)
{
    MPI_Allgather(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, all, 1, MPI_INT, MPI_COMM_WORLD);
    check_all();
    MPI_Allgatherv(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, all, ones, places, MPI_INT, MPI_COMM_WORLD);
    check_all();
    for (int i = 0; i < size; i++)
        all[i] = rank + 1;
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, all, ones, places, MPI_INT, MPI_COMM_WORLD);
    check_all();
}

static void null_handles(void)
{
    MPI_Comm some;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? MPI_UNDEFINED : 1, 0, &some);
    CHECK((some == MPI_COMM_NULL) == (rank == 0));
    if (some != MPI_COMM_NULL)
        MPI_Comm_free(&some);

    int index;
    MPI_Request none[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Waitany(2, none, &index, MPI_STATUS_IGNORE);
    CHECK(index == MPI_UNDEFINED);
    CHECK(MPI_Wait(none, MPI_STATUS_IGNORE) == MPI_SUCCESS);
}

static void failing_calls(void)
{
    MPI_File file;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK(MPI_Send(all, 1, MPI_INT, size, 0, MPI_COMM_WORLD) != MPI_SUCCESS);
    CHECK(MPI_Send(all, 1, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_WORLD) != MPI_SUCCESS);
    CHECK(MPI_File_open(MPI_COMM_WORLD, "out/absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) != MPI_SUCCESS);

    CHECK(open(unreadable, O_RDONLY) == -1 && errno == EFAULT);
    int fd = open("out/file", O_CREAT | O_WRONLY, 0644);
    CHECK(writev(fd, unreadable, 2) == -1 && errno == EFAULT);
    CHECK(close(fd) == 0);
    CHECK(close(-1) == -1 && errno == EBADF);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    unreadable = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(size <= MOST_RANKS && unreadable != MAP_FAILED);
    for (int i = 0; i < size; i++) {
        ones[i] = 1;
        places[i] = i;
    }
    all[rank] = rank + 1;
    if (rank == 0)
        as_root();
    else
        off_the_root();
    in_place_everywhere();
    null_handles();
    failing_calls();
    MPI_Finalize();
    return 0;
}
