/* The cases that random_traffic.c lacks, among them those in which a trace cannot tell. See log.h. Usage: rare_traffic
 * single|threads|killed, on 2 ranks. Rank 0 sends, and rank 1 receives. */
#include "log.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static struct named world = {MPI_COMM_WORLD, "world"};

static struct named dup_of(const struct named *parent, const char *name, int number)
{
    struct named made;
    MPI_Comm_dup(parent->comm, &made.comm);
    snprintf(made.name, sizeof made.name, number < 0 ? "%s" : "%s%d", name, number);
    return made;
}

static void pass(const struct named *on, int tag)
{
    long payload;
    if (world_rank == 0) {
        MPI_Send(stamp(&payload, on), 1, MPI_LONG, 1, tag, on->comm);
    } else {
        MPI_Recv(&payload, 1, MPI_LONG, 0, tag, on->comm, MPI_STATUS_IGNORE);
        log_step("received", payload, on);
    }
}

/* The sender knows the message's number, and the receiver does not. */
static void pass_in_doubt(const struct named *on, int tag)
{
    is_unknown = world_rank == 1;
    pass(on, tag);
    is_unknown = false;
}

/* The first receive completes long after the others, which must be numbered after it. */
static void wait_late(void)
{
    long payload;
    MPI_Request request;
    if (world_rank == 0)
        pass(&world, 1);
    else
        MPI_Irecv(&payload, 1, MPI_LONG, MPI_ANY_SOURCE, MPI_ANY_TAG, world.comm, &request);
    for (int i = 0; i < 20000; i++)
        pass(&world, 1);
    if (world_rank == 1) {
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        log_step("received", payload, &world);
    }
}

/* A persistent request outlives its communicator, whose slot goes to another. */
static void outlive_communicator(void)
{
    struct named first = dup_of(&world, "first", -1);
    long payload;
    MPI_Request request;
    if (world_rank == 0)
        MPI_Send_init(&payload, 1, MPI_LONG, 1, 0, first.comm, &request);
    else
        MPI_Recv_init(&payload, 1, MPI_LONG, MPI_ANY_SOURCE, 0, first.comm, &request);
    MPI_Comm_free(&first.comm);
    struct named second = dup_of(&world, "second", -1);
    for (int i = 0; i < 3; i++) {
        if (world_rank == 0)
            stamp(&payload, &first);
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (world_rank == 1)
            log_step("received", payload, &first);
        pass(&second, 0);
    }
    MPI_Request_free(&request);
    MPI_Comm_free(&second.comm);
}

/* Two communicators with the same members are made in a different order on each rank. */
static void duplicate_in_any_order(void)
{
    struct named parents[2] = {dup_of(&world, "parent", 0), dup_of(&world, "parent", 1)};
    struct named children[2] = {{.name = "child0"}, {.name = "child1"}};
    MPI_Request requests[2];
    MPI_Comm_idup(parents[world_rank].comm, &children[world_rank].comm, &requests[0]);
    MPI_Comm_idup(parents[1 - world_rank].comm, &children[1 - world_rank].comm, &requests[1]);
    MPI_Waitall(2, requests, (MPI_Status[2]){{0}});
    pass(&children[0], 0);
    pass(&children[1], 0);
}

static void truncate_message(void)
{
    long payload[2] = {0, 0};
    MPI_Comm_set_errhandler(world.comm, MPI_ERRORS_RETURN);
    if (world_rank == 0) {
        MPI_Send(stamp(payload, &world), 2, MPI_LONG, 1, 2, world.comm);
    } else {
        CHECK(MPI_Recv(payload, 1, MPI_LONG, 0, 2, world.comm, MPI_STATUS_IGNORE) != MPI_SUCCESS);
        /* What a truncated receive leaves in its buffer is undefined, so the serial comes from the next message. */
        MPI_Recv(&payload[1], 1, MPI_LONG, 0, 2, world.comm, MPI_STATUS_IGNORE);
        log_step("received", payload[1] - 1, &world);
        log_step("received", payload[1], &world);
    }
    if (world_rank == 0)
        pass(&world, 2);
    MPI_Comm_set_errhandler(world.comm, MPI_ERRORS_ARE_FATAL);
}

static void receive_matched_out_of_order(void)
{
    long payloads[2];
    MPI_Message messages[2];
    MPI_Request request;
    for (int i = 0; i < 2; i++)
        if (world_rank == 0)
            pass(&world, 3);
        else
            MPI_Mprobe(MPI_ANY_SOURCE, 3, world.comm, &messages[i], MPI_STATUS_IGNORE);
    if (world_rank == 0)
        return;
    MPI_Imrecv(&payloads[1], 1, MPI_LONG, &messages[1], &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Mrecv(&payloads[0], 1, MPI_LONG, &messages[0], MPI_STATUS_IGNORE);
    for (int i = 0; i < 4; i++)
        log_step(i < 2 ? "probed" : "received", payloads[i == 1 || i == 2], &world);
}

/* Two pairs with one tag, which the ranks start in opposite orders, beside a plain message with that tag. */
static void send_partitions(void)
{
#if MPI_VERSION >= 4
    long payloads[2];
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++)
        if (world_rank == 0)
            MPI_Psend_init(&payloads[i], 1, 1, MPI_LONG, 1, 4, world.comm, MPI_INFO_NULL, &requests[i]);
        else
            MPI_Precv_init(&payloads[i], 1, 1, MPI_LONG, 0, 4, world.comm, MPI_INFO_NULL, &requests[i]);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 2; i++) {
            MPI_Start(&requests[i ^ world_rank]);
            if (world_rank == 0) {
                stamp(&payloads[i], &world);
                MPI_Pready(0, requests[i]);
            }
        }
        MPI_Waitall(2, requests, (MPI_Status[2]){{0}});
        for (int i = 0; i < 2 && world_rank == 1; i++)
            log_step("received", payloads[i], &world);
        pass(&world, 4);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
#endif
}

static void use_files_and_windows(void)
{
    for (int i = 0; i < 2; i++) {
        struct named file = {0}, window = {0};
        MPI_File handle;
        MPI_Win win;
        snprintf(file.name, sizeof file.name, "file%d", i);
        snprintf(window.name, sizeof window.name, "window%d", i);
        MPI_File_open(world.comm, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &handle);
        MPI_Win_allocate(8, 1, MPI_INFO_NULL, world.comm, &(void *){NULL}, &win);
        for (int round = 0; round < 2; round++) {
            MPI_File_sync(handle);
            log_collective(round, &file);
            MPI_Win_fence(0, win);
            log_collective(round, &window);
        }
        MPI_Win_free(&win);
        MPI_File_close(&handle);
    }
}

/* A receive that is freed never says what it took. It puts the channels that it could have used in doubt. */
static void abandon_receives(void)
{
    static long payloads[2];
    MPI_Request request;
    pass(&world, 5);
    if (world_rank == 0) {
        pass(&world, 5);
    } else {
        MPI_Irecv(&payloads[0], 1, MPI_LONG, MPI_ANY_SOURCE, 5, world.comm, &request);
        MPI_Request_free(&request);
        MPI_Irecv(&payloads[1], 1, MPI_LONG, 0, 6, world.comm, &request);
        MPI_Cancel(&request);
        MPI_Request_free(&request);
    }
    barrier(0, &world);
    pass_in_doubt(&world, 5);
    pass_in_doubt(&world, 6);
    pass(&world, 7);
}

enum { WORKERS = 2 };

static struct named own_parents[WORKERS], common_parent, made_by_worker, reused;
static MPI_Request handed_over[2];
static long handed_payloads[2];
static pthread_barrier_t together;
static sem_t has_started;

/* The workers take turns, which a trace does not record. */
static void share_channel_and_parent(int worker)
{
    for (int turn = 0; turn < WORKERS; turn++) {
        if (turn == (worker + world_rank) % WORKERS) {
            is_unknown = true;
            pass(&world, 20);
            barrier(0, &common_parent);
            struct named child = dup_of(&common_parent, "?", -1);
            pass(&child, 0);
            is_unknown = false;
        }
        pthread_barrier_wait(&together);
    }
}

static void *work(void *number)
{
    int worker = *(int *)number;
    open_log(1 + worker);
    sem_post(&has_started);
    for (int i = 0; i < 20; i++) {
        struct named own = dup_of(&own_parents[worker], worker == 0 ? "a" : "b", i);
        pass(&own, 0);
        barrier(0, &own);
        pass(&world, 10 + worker);
        MPI_Comm_free(&own.comm);
    }
    pthread_barrier_wait(&together);
    if (worker == 1) {
        is_unknown = true;
        pass(&reused, 0);
        is_unknown = false;
    }
    /* The slots that the loops above have used are taken, so that the communicators below get fresh ones. */
    dup_of(&own_parents[worker], "", -1);
    pthread_barrier_wait(&together);
    if (worker == 1)
        made_by_worker = dup_of(&own_parents[worker], "worker's", -1);
    if (worker == 1 && world_rank == 1)
        MPI_Waitall(2, handed_over, (MPI_Status[2]){{0}});
    pthread_barrier_wait(&together);
    share_channel_and_parent(worker);
    fclose(log_file);
    return NULL;
}

static void use_threads(void)
{
    pthread_t threads[WORKERS];
    int numbers[WORKERS];
    reused = dup_of(&world, "?", -1);
    MPI_Comm_free(&reused.comm);
    reused = dup_of(&world, "?", -1);
    common_parent = dup_of(&world, "common", -1);
    for (int i = 0; i < WORKERS; i++)
        own_parents[i] = dup_of(&world, "parent", i);
    for (int i = 0; i < 2; i++)
        if (world_rank == 0)
            pass(&world, 30 + i);
        else
            MPI_Irecv(&handed_payloads[i], 1, MPI_LONG, i == 0 ? 0 : MPI_ANY_SOURCE, 30 + i, world.comm,
                      &handed_over[i]);
    pthread_barrier_init(&together, NULL, WORKERS);
    sem_init(&has_started, 0, 0);
    for (int i = 0; i < WORKERS; i++) {
        numbers[i] = i;
        pthread_create(&threads[i], NULL, work, &numbers[i]);
        sem_wait(&has_started);
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    struct named grandchild = dup_of(&made_by_worker, "grandchild", -1);
    pass(&made_by_worker, 0);
    pass(&grandchild, 0);
    pass(&world, 30);
    pass_in_doubt(&world, 31);
}

/* MPI calls this for the failing send below, so the thread is sure to be inside that call. */
static void stay_in_call(MPI_Comm *comm, int *error, ...)
{
    (void)comm, (void)error;
    sem_post(&has_started);
    pause();
}

static void *fail_to_send(void *unused)
{
    MPI_Send(NULL, 0, MPI_BYTE, world_size, 0, world.comm);
    return unused;
}

/* Rank 1 dies while its second thread is in MPI. */
static void die_with_a_thread_in_mpi(void)
{
    pthread_t thread;
    MPI_Errhandler handler;
    pass_in_doubt(&world, 0);
    fclose(log_file);
    if (world_rank == 0) {
        fclose(fopen("ready", "w"));
        pause();
    }
    while (access("ready", F_OK) != 0)
        usleep(1000);
    MPI_Comm_create_errhandler(stay_in_call, &handler);
    MPI_Comm_set_errhandler(world.comm, handler);
    sem_init(&has_started, 0, 0);
    pthread_create(&thread, NULL, fail_to_send, NULL);
    sem_wait(&has_started);
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    bool has_threads = strcmp(argv[1], "single") != 0;
    start_mpi(has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    if (strcmp(argv[1], "killed") == 0) {
        die_with_a_thread_in_mpi();
    } else if (has_threads) {
        use_threads();
    } else {
        wait_late();
        outlive_communicator();
        duplicate_in_any_order();
        truncate_message();
        receive_matched_out_of_order();
        send_partitions();
        use_files_and_windows();
        abandon_receives();
    }
    fclose(log_file);
    return MPI_Finalize();
}
