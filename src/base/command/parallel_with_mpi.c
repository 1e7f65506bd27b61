#include "base/command/parallel.h"

#include "base/command/joint_command.h"

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { LARGEST_MESSAGE = 1 << 30, EXIT_FAILED = 2 };

static void send_message(int to, const void *data, size_t size)
{
    PMPI_Send(&(uint64_t){size}, 1, MPI_UINT64_T, to, 0, MPI_COMM_WORLD);
    /* The sends are synchronous, so that rank 0 does not have to buffer every process's message at once. */
    for (size_t at = 0; at < size; at += LARGEST_MESSAGE)
        PMPI_Ssend((const char *)data + at, (int)smaller(size - at, LARGEST_MESSAGE), MPI_BYTE, to, 0, MPI_COMM_WORLD);
}

static struct blob receive_message(int from)
{
    uint64_t size = 0;
    PMPI_Recv(&size, 1, MPI_UINT64_T, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    struct blob message = blob_make(size);
    if (message.data == NULL) {
        (void)fputs("rondo: out of memory\n", stderr);
        PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILED);
    }
    for (size_t at = 0; at < message.size; at += LARGEST_MESSAGE)
        PMPI_Recv(message.data + at, (int)smaller(size - at, LARGEST_MESSAGE), MPI_BYTE, from, 0, MPI_COMM_WORLD,
                  MPI_STATUS_IGNORE);
    return message;
}

static void leave(void)
{
    PMPI_Finalize();
}

static void give_up(int signal)
{
    static const char MESSAGE[] = "rondo: MPI did not start; do all tasks of the launcher run this command?\n";
    (void)signal;
    (void)!write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
    _exit(EXIT_FAILED);
}

/* Before this, only the tasks of each node have made sure that they all run the command. */
static void start_mpi(const struct launch_info *launch)
{
    enum { SECONDS = 120, TASKS_PER_SECOND = 20 };
    (void)signal(SIGALRM, give_up);
    alarm(SECONDS + (unsigned)(launch->tasks / TASKS_PER_SECOND));
    PMPI_Init(NULL, NULL);
    alarm(0);
    (void)signal(SIGALRM, SIG_DFL);
}

enum parallel_role parallel_join(struct parallel *parallel, uint64_t digest)
{
    struct launch_info launch = launcher_describe();
    *parallel = (struct parallel){.send = send_message, .receive = receive_message, .leave = leave};
    start_mpi(&launch);
    PMPI_Comm_rank(MPI_COMM_WORLD, &parallel->rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &parallel->size);
    if (is_cut_off(&launch, parallel->size))
        return parallel_leave_to_first(&launch);
    /* If the digests differ, some bit is set in one of them and clear in another. */
    uint64_t own[] = {digest, ~digest}, all[2];
    PMPI_Allreduce(own, all, 2, MPI_UINT64_T, MPI_BOR, MPI_COMM_WORLD);
    if ((all[0] & all[1]) != 0)
        *parallel = (struct parallel){.size = 1, .leave = leave};
    return PARALLEL_WORKS;
}
