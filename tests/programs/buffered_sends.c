/* Sends through each kind of buffer that MPI 4.1 has, on 2 ranks. The messages are too large to leave before their
 * receive is posted. Each rank prints "RANK FUNCTION" for its calls on buffers, with the size if it attaches one. */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <sys/stat.h>
#include <unistd.h>

#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
enum { BYTES = 1 << 20, MESSAGES = 3, ROOM = MESSAGES * (BYTES + MPI_BSEND_OVERHEAD), LATE_MICROSECONDS = 100000 };

static int rank;
static char payload[BYTES], rooms[2][ROOM];

#define NOTED(function, ...) \
    (CHECK(function(__VA_ARGS__) == MPI_SUCCESS), dprintf(STDOUT_FILENO, "%d " #function "\n", rank))
#define ATTACH(function, buffer, ...)                                                    \
    (CHECK(function(__VA_ARGS__ __VA_OPT__(, ) buffer, size_of(buffer)) == MPI_SUCCESS), \
     dprintf(STDOUT_FILENO, "%d " #function " %d%s\n", rank, size_of(buffer),            \
             size_of(buffer) == 0 ? " MPI_BUFFER_AUTOMATIC" : ""))
#define DETACH(function, ...) NOTED(function, __VA_ARGS__ __VA_OPT__(, ) & (void *){NULL}, &(int){0})

static int size_of(const void *buffer)
{
    return buffer == MPI_BUFFER_AUTOMATIC ? 0 : ROOM;
}

static void receive(MPI_Comm comm, int count)
{
    for (int i = 0; i < count; i++)
        MPI_Recv(payload, BYTES, MPI_BYTE, 1 - rank, i, comm, MPI_STATUS_IGNORE);
}

static void send_in_each_way(MPI_Comm comm)
{
    MPI_Request request;
    MPI_Bsend(payload, BYTES, MPI_BYTE, 1 - rank, 0, comm);
    MPI_Ibsend(payload, BYTES, MPI_BYTE, 1 - rank, 1, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Bsend_init(payload, BYTES, MPI_BYTE, 1 - rank, 2, comm, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

/* Without a buffer, this deadlocks. */
static void exchange(MPI_Comm comm)
{
    send_in_each_way(comm);
    receive(comm, MESSAGES);
}

/* Rank 1 is late, and creates a file before it receives. So rank 0 finds the file only if its flush has waited. */
#define FLUSH_LATE(comm, name, flush)                                 \
    do {                                                              \
        if (rank == 0)                                                \
            send_in_each_way(comm);                                   \
        MPI_Barrier(comm);                                            \
        if (rank == 0) {                                              \
            flush;                                                    \
            CHECK(access("out/" name, F_OK) == 0);                    \
        } else {                                                      \
            usleep(LATE_MICROSECONDS);                                \
            CHECK(close(creat("out/" name, S_IRUSR | S_IWUSR)) == 0); \
            receive(comm, MESSAGES);                                  \
        }                                                             \
    } while (0)

static void wait_for(MPI_Request *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

static void use_process_buffer(void)
{
    MPI_Request request;
    ATTACH(MPI_Buffer_attach, MPI_BUFFER_AUTOMATIC);
    exchange(MPI_COMM_WORLD);
    DETACH(MPI_Buffer_detach);
    ATTACH(MPI_Buffer_attach, rooms[0]);
    FLUSH_LATE(MPI_COMM_WORLD, "process", NOTED(MPI_Buffer_flush));
    FLUSH_LATE(MPI_COMM_WORLD, "process later", (NOTED(MPI_Buffer_iflush, &request), wait_for(&request)));
    DETACH(MPI_Buffer_detach);
}

/* A flush of one buffer must not wait for another, whose messages are received only afterwards. */
static void use_comm_buffers(void)
{
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    ATTACH(MPI_Comm_attach_buffer, MPI_BUFFER_AUTOMATIC, MPI_COMM_WORLD);
    ATTACH(MPI_Comm_attach_buffer, rooms[0], comm);
    send_in_each_way(MPI_COMM_WORLD);
    FLUSH_LATE(comm, "comm", NOTED(MPI_Comm_flush_buffer, comm));
    FLUSH_LATE(comm, "comm later", (NOTED(MPI_Comm_iflush_buffer, comm, &request), wait_for(&request)));
    FLUSH_LATE(comm, "comm detached", DETACH(MPI_Comm_detach_buffer, comm));
    MPI_Barrier(comm);
    receive(MPI_COMM_WORLD, MESSAGES);
    DETACH(MPI_Comm_detach_buffer, MPI_COMM_WORLD);
    MPI_Comm_free(&comm);
}

static void use_session_buffer(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm first, comm;
    MPI_Request request;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &first);
    MPI_Comm_dup(first, &comm);
    ATTACH(MPI_Session_attach_buffer, rooms[0], session);
    ATTACH(MPI_Buffer_attach, rooms[1]);
    send_in_each_way(MPI_COMM_WORLD);
    FLUSH_LATE(comm, "session", NOTED(MPI_Session_flush_buffer, session));
    FLUSH_LATE(first, "session later", (NOTED(MPI_Session_iflush_buffer, session, &request), wait_for(&request)));
    DETACH(MPI_Session_detach_buffer, session);
    MPI_Barrier(comm);
    receive(MPI_COMM_WORLD, MESSAGES);
    DETACH(MPI_Buffer_detach);
    MPI_Comm_free(&comm);
    MPI_Comm_free(&first);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    use_process_buffer();
    use_comm_buffers();
    use_session_buffer();
    ATTACH(MPI_Buffer_attach, MPI_BUFFER_AUTOMATIC);
    exchange(MPI_COMM_WORLD);
    return MPI_Finalize();
}
#endif
