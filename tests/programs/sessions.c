/* Uses MPI sessions in the way that its argument names, and prints "RANK FUNCTION" for each MPI call. Each rank also
 * writes a file in ./out. */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALL(function, ...) (CHECK(function(__VA_ARGS__) == MPI_SUCCESS), printf("%d " #function "\n", rank))

static const char *way;
static int rank;
static MPI_Session lasting;

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

static MPI_Session open_session(void)
{
    MPI_Session session;
    CALL(MPI_Session_init, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    return session;
}

/* Sums over all ranks, or over this rank's pair. */
static void communicate(MPI_Session session, bool in_pairs)
{
    MPI_Group world, pair;
    MPI_Comm comm;
    int size, sum;
    CALL(MPI_Group_from_session_pset, session, "mpi://WORLD", &world);
    CALL(MPI_Group_incl, world, 2, ((int[]){rank & ~1, rank | 1}), &pair);
    const char *tag = !in_pairs ? "all" : rank < 2 ? "low" : "high";
    CALL(MPI_Comm_create_from_group, in_pairs ? pair : world, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    CALL(MPI_Comm_size, comm, &size);
    CALL(MPI_Allreduce, &(int){1}, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK(sum == size);
    CALL(MPI_Comm_free, &comm);
    CALL(MPI_Group_free, &pair);
    CALL(MPI_Group_free, &world);
}

static void use_session(bool communicates)
{
    MPI_Session session = open_session();
    if (communicates)
        communicate(session, is("pairs"));
    CALL(MPI_Session_finalize, &session);
}

static void close_lasting(void)
{
    CALL(MPI_Session_finalize, &lasting);
}

static void write_file(void)
{
    char name[32];
    snprintf(name, sizeof name, "out/%d", rank);
    int fd = creat(name, 0600);
    CHECK(write(fd, name, 5) == 5 && close(fd) == 0);
}

int main(int argc, char **argv)
{
    const char *launched = getenv("PMI_RANK") != NULL ? getenv("PMI_RANK") : getenv("PMIX_RANK");
    CHECK(argc == 2 && launched != NULL && setvbuf(stdout, NULL, _IOLBF, 0) == 0);
    way = argv[1];
    rank = (int)strtol(launched, NULL, 10);
    if (is("nothing"))
        return 0;
    if (is("atexit")) {
        CHECK(atexit(close_lasting) == 0);
        lasting = open_session();
    }
    if (is("again") || (is("uneven") && rank == 1))
        use_session(is("again"));
    if (is("uneven") || is("world")) {
        if (is("world"))
            use_session(true);
        CALL(MPI_Init, NULL, NULL);
        CALL(MPI_Barrier, MPI_COMM_WORLD);
    }
    use_session(true);
    if (is("fork") && fork() == 0)
        exit(0);
    wait(NULL);
    if (is("stuck") && rank != 1)
        pause();
    write_file();
    if (is("uneven") || is("world")) {
        CHECK(MPI_Finalize() == MPI_SUCCESS);
        printf("%d MPI_Finalize\n", rank);
    }
    if (is("_exit"))
        _exit(0);
    if (is("exec"))
        execl(argv[0], argv[0], "nothing", NULL);
    return is("failure") || is("stuck") ? 3 : 0;
}
