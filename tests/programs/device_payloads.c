/* Passes pointers from device_memory.c to each kind of call that has a payload, on 2 ranks. The calls repeat, so that
 * the tracer's shortcuts see them too. Each rank lists its calls in ./calls.RANK. With an argument, the program reads a
 * payload itself, which must kill it. */
#include "check.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <sys/uio.h>
#include <unistd.h>

enum { ROUNDS = 20, COUNT = 4, BYTES = COUNT * sizeof(int), APART = 1 << 16 };

static int rank, partner, *sent, *received, *spare;
static int *(*on_host)(int *);
static FILE *account;
static MPI_Request request;

#define CALL(function, ...) (fputs(#function "\n", account), function(__VA_ARGS__))
#define AWAIT(function, ...) (CALL(function, __VA_ARGS__, &request), MPI_Wait(&request, MPI_STATUS_IGNORE))
#define SENT sent, COUNT, MPI_INT
#define RECEIVED received, COUNT, MPI_INT
#define PARTNER partner, 0, MPI_COMM_WORLD

static void expect_data_of(int sender)
{
    CHECK(*on_host(received) == 1 + sender);
    *on_host(received) = 0;
}

static void send_messages(void)
{
    MPI_Request receive;
    MPI_Message message;
    CALL(MPI_Irecv, RECEIVED, PARTNER, &receive);
    CALL(MPI_Ssend, SENT, PARTNER);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    expect_data_of(partner);
    CALL(MPI_Isend, SENT, PARTNER, &request);
    CALL(MPI_Recv, RECEIVED, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CALL(MPI_Recv_init, RECEIVED, PARTNER, &receive);
    MPI_Start(&receive);
    CALL(MPI_Send, SENT, PARTNER);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Request_free(&receive);
    CALL(MPI_Buffer_attach, spare, APART);
    CALL(MPI_Bsend, SENT, PARTNER);
    MPI_Mprobe(PARTNER, &message, MPI_STATUS_IGNORE);
    CALL(MPI_Mrecv, RECEIVED, &message, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
    CALL(MPI_Sendrecv, SENT, partner, 0, RECEIVED, PARTNER, MPI_STATUS_IGNORE);
    CALL(MPI_Sendrecv_replace, RECEIVED, partner, 0, PARTNER, MPI_STATUS_IGNORE);
    expect_data_of(rank);
    CALL(MPI_Pack, SENT, spare, APART, &(int){0}, MPI_COMM_WORLD);
    CALL(MPI_Unpack, spare, APART, &(int){0}, RECEIVED, MPI_COMM_WORLD);
    expect_data_of(rank);
}

static void call_collectives(void)
{
    const int counts[] = {1, 1}, places[] = {0, 1}, byte_places[] = {0, sizeof(int)};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT};
    CALL(MPI_Bcast, RECEIVED, 0, MPI_COMM_WORLD);
    CALL(MPI_Reduce, sent, RECEIVED, MPI_SUM, 0, MPI_COMM_WORLD);
    CALL(MPI_Allreduce, sent, RECEIVED, MPI_MAX, MPI_COMM_WORLD);
    AWAIT(MPI_Iallreduce, MPI_IN_PLACE, RECEIVED, MPI_MAX, MPI_COMM_WORLD);
    expect_data_of(1);
    CALL(MPI_Reduce_scatter, sent, received, counts, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CALL(MPI_Gatherv, sent, 1, MPI_INT, received, counts, places, MPI_INT, 0, MPI_COMM_WORLD);
    CALL(MPI_Scatterv, sent, counts, places, MPI_INT, received, 1, MPI_INT, 0, MPI_COMM_WORLD);
    CALL(MPI_Allgather, SENT, RECEIVED, MPI_COMM_WORLD);
    CALL(MPI_Alltoallv, sent, counts, places, MPI_INT, received, counts, places, MPI_INT, MPI_COMM_WORLD);
    AWAIT(MPI_Ialltoallw, sent, counts, byte_places, types, received, counts, byte_places, types, MPI_COMM_WORLD);
    expect_data_of(0);
}

static void access_window(MPI_Win win)
{
    CALL(MPI_Put, SENT, partner, 0, COUNT, MPI_INT, win);
    MPI_Win_fence(0, win);
    CALL(MPI_Get, RECEIVED, partner, 0, COUNT, MPI_INT, win);
    MPI_Win_fence(0, win);
    expect_data_of(rank);
    CALL(MPI_Accumulate, SENT, partner, 0, COUNT, MPI_INT, MPI_SUM, win);
    CALL(MPI_Get_accumulate, SENT, RECEIVED, partner, COUNT, COUNT, MPI_INT, MPI_SUM, win);
    CALL(MPI_Fetch_and_op, sent, received + COUNT, MPI_INT, partner, 2L * COUNT, MPI_SUM, win);
    MPI_Win_fence(0, win);
}

static void swap_in_window(void)
{
    MPI_Win win;
    CALL(MPI_Win_allocate_shared, BYTES, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &(void *){NULL}, &win);
    MPI_Win_fence(0, win);
    CALL(MPI_Compare_and_swap, sent, sent + 1, received, MPI_INT, partner, 0, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
}

static void access_mpi_file(MPI_File file)
{
    CALL(MPI_File_write, file, SENT, MPI_STATUS_IGNORE);
    CALL(MPI_File_write_all, file, SENT, MPI_STATUS_IGNORE);
    AWAIT(MPI_File_iwrite_at, file, 0, SENT);
    CALL(MPI_File_read_at, file, 0, RECEIVED, MPI_STATUS_IGNORE);
    expect_data_of(rank);
    CALL(MPI_File_read_at_all_begin, file, 0, RECEIVED);
    CALL(MPI_File_read_at_all_end, file, received, MPI_STATUS_IGNORE);
    expect_data_of(rank);
}

static void access_file(int fd, FILE *stream)
{
    CHECK(CALL(write, fd, sent, BYTES) == BYTES && CALL(pwrite, fd, sent, BYTES, BYTES) == BYTES);
    CHECK(CALL(writev, fd, (struct iovec[]){{sent, BYTES}, {sent, BYTES}}, 2) == 2L * BYTES);
    CHECK(CALL(pread, fd, received, BYTES, 0) == BYTES && lseek(fd, 0, SEEK_SET) == 0);
    CHECK(CALL(read, fd, received, BYTES) == BYTES && CALL(readv, fd, &(struct iovec){received, BYTES}, 1) == BYTES);
    expect_data_of(rank);
    CHECK(CALL(fwrite, sent, sizeof(int), COUNT, stream) == COUNT && fseek(stream, 0, SEEK_SET) == 0);
    CHECK(CALL(fread, received, sizeof(int), COUNT, stream) == COUNT && fseek(stream, 0, SEEK_END) == 0);
    expect_data_of(rank);
}

static const char *own_name(const char *start)
{
    static char name[64];
    snprintf(name, sizeof name, "%s.%d", start, rank);
    return name;
}

int main(int argc, char **argv)
{
    sent = ((void *(*)(void))dlsym(RTLD_DEFAULT, "device_memory"))();
    on_host = (int *(*)(int *))dlsym(RTLD_DEFAULT, "on_host");
    received = sent + APART / sizeof(int);
    spare = received + APART / sizeof(int);
    if (argc > 1)
        return *(volatile int *)sent;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    partner = 1 - rank;
    on_host(sent)[0] = on_host(sent)[1] = 1 + rank;
    account = fopen(own_name("calls"), "w");
    MPI_Win win;
    MPI_File file;
    CALL(MPI_Win_create, spare + APART / sizeof(int), APART, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_File_open(MPI_COMM_SELF, own_name("mpiio"), MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    int fd = open(own_name("posix"), O_CREAT | O_RDWR, S_IRUSR | S_IWUSR);
    FILE *stream = fopen(own_name("stdio"), "w+");
    for (int round = 0; round < ROUNDS; round++) {
        send_messages();
        call_collectives();
        access_window(win);
        access_mpi_file(file);
        access_file(fd, stream);
    }
    swap_in_window();
    CHECK(fclose(account) == 0 && fclose(stream) == 0 && close(fd) == 0);
    MPI_File_close(&file);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
