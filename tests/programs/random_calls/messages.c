/* Generates and runs the random statements that communicate. Each statement has its own tag, and completes every
 * request that it starts. */
#include "script.h"

struct ring {
    int count, dest, source, tag;
};

static struct ring ring_of(const struct statement *statement, struct scope scope)
{
    int shift = vary(statement, 0, scope.size);
    return (struct ring){some_count(statement), (scope.rank + shift) % scope.size,
                         (scope.rank + scope.size - shift) % scope.size,
                         100 * statement->number + vary(statement, 1, 50)};
}

static void log_send(const char *call, int bytes, struct ring ring)
{
    log_call("MPI_%s bytes=%d count=%d dest=%d tag=%d", call, bytes, ring.count, ring.dest, ring.tag);
}

static void log_receive(const char *call, int bytes, struct ring ring)
{
    log_call("MPI_%s bytes=%d count=%d source=%d tag=%d", call, bytes, ring.count, ring.source, ring.tag);
}

static void exchange(struct statement *statement, struct scope scope)
{
    struct ring ring = ring_of(statement, scope);
    MPI(Sendrecv, sent, ring.count, MPI_INT, ring.dest, ring.tag, received, ring.count, MPI_INT, ring.source, ring.tag,
        scope.comm, MPI_STATUS_IGNORE);
    log_call("MPI_Sendrecv bytes=%d dest=%d source=%d", 4 * ring.count, ring.dest, ring.source);
}

static void complete(const struct statement *statement, MPI_Request requests[2])
{
    MPI_Status statuses[2];
    int way = fixed(statement, 2, 3), index, done = 0;
    if (way == 0) {
        MPI(Waitall, 2, requests, statuses);
        log_call("MPI_Waitall count=2");
    }
    for (int i = 0; way == 1 && i < 2; i++) {
        MPI(Waitany, 2, requests, &index, statuses);
        log_call("MPI_Waitany count=2");
    }
    for (int tries = 0; way == 2 && !done; tries++) {
        CHECK((tries < 3 ? MPI_Testall(2, requests, &done, statuses) : MPI_Waitall(2, requests, statuses)) ==
              MPI_SUCCESS);
        log_call("MPI_%sall count=2", tries < 3 ? "Test" : "Wait");
        done |= tries == 3;
    }
}

/* The body runs while the messages are under way. */
static void overlap(struct statement *statement, struct scope scope)
{
    static int halo[MOST_RANKS][MOST_INTS];
    struct ring ring = ring_of(statement, scope);
    MPI_Request requests[2];
    MPI(Irecv, halo[scope.depth], ring.count, MPI_INT, ring.source, ring.tag, scope.comm, &requests[0]);
    log_receive("Irecv", 4 * ring.count, ring);
    MPI(Isend, sent, ring.count, MPI_INT, ring.dest, ring.tag, scope.comm, &requests[1]);
    log_send("Isend", 4 * ring.count, ring);
    run_body(statement, scope);
    complete(statement, requests);
}

static void persist(struct statement *statement, struct scope scope)
{
    struct ring ring = ring_of(statement, scope);
    MPI_Request requests[2];
    MPI(Recv_init, received, ring.count, MPI_INT, ring.source, ring.tag, scope.comm, &requests[0]);
    log_receive("Recv_init", 0, ring);
    MPI(Send_init, sent, ring.count, MPI_INT, ring.dest, ring.tag, scope.comm, &requests[1]);
    log_send("Send_init", 0, ring);
    for (int trips = vary(statement, 3, 4); trips > 0; trips--) {
        MPI(Startall, 2, requests);
        log_call("MPI_Startall bytes=%d count=2", 8 * ring.count);
        complete(statement, requests);
    }
    for (int i = 0; i < 2; i++) {
        MPI(Request_free, &requests[i]);
        log_call("MPI_Request_free");
    }
}

/* A message goes down the line of ranks, into more room than it needs. */
static void pass_on(struct statement *statement, struct scope scope)
{
    struct ring ring = ring_of(statement, scope), room = ring;
    MPI_Status status;
    ring.dest = scope.rank + 1;
    room.source = scope.rank - 1;
    room.count += fixed(statement, 2, 3);
    if (scope.rank > 0 && fixed(statement, 3, 2)) {
        MPI(Probe, room.source, room.tag, scope.comm, &status);
        log_call("MPI_Probe source=%d tag=%d", room.source, room.tag);
    }
    if (scope.rank > 0) {
        MPI(Recv, received, room.count, MPI_INT, room.source, room.tag, scope.comm, &status);
        log_receive("Recv", 4 * ring.count, room);
    }
    bool is_synchronous = fixed(statement, 4, 2);
    if (ring.dest < scope.size) {
        CHECK((is_synchronous ? MPI_Ssend : MPI_Send)(sent, ring.count, MPI_INT, ring.dest, ring.tag, scope.comm) == 0);
        log_send(is_synchronous ? "Ssend" : "Send", 4 * ring.count, ring);
    }
}

/* Without the barrier a rank could be a run ahead, and its next message would be taken for another rank's. */
static void fan_in(struct statement *statement, struct scope scope)
{
    struct ring ring = {fixed(statement, 0, 3000), fixed(statement, 1, scope.size), 0, 100 * statement->number};
    MPI_Status status;
    if (scope.rank != ring.dest) {
        MPI(Send, sent, ring.count, MPI_INT, ring.dest, ring.tag, scope.comm);
        log_send("Send", 4 * ring.count, ring);
    }
    for (int i = 1; scope.rank == ring.dest && i < scope.size; i++) {
        MPI(Recv, received, ring.count, MPI_INT, MPI_ANY_SOURCE, ring.tag, scope.comm, &status);
        ring.source = status.MPI_SOURCE;
        log_receive("Recv", 4 * ring.count, ring);
    }
    MPI(Barrier, scope.comm);
    log_call("MPI_Barrier");
}

static void send_a_vector(struct statement *statement, struct scope scope)
{
    struct ring ring = ring_of(statement, scope);
    int blocks = 1 + vary(statement, 2, 9), length = 1 + vary(statement, 3, 4);
    MPI_Datatype type;
    MPI(Type_vector, blocks, length, length + 2, MPI_INT, &type);
    log_call("MPI_Type_vector count=%d", blocks);
    MPI(Type_commit, &type);
    log_call("MPI_Type_commit");
    MPI(Sendrecv, sent, 2, type, ring.dest, ring.tag, received, 2, type, ring.source, ring.tag, scope.comm,
        MPI_STATUS_IGNORE);
    log_call("MPI_Sendrecv bytes=%d dest=%d source=%d", 8 * blocks * length, ring.dest, ring.source);
    MPI(Type_free, &type);
    log_call("MPI_Type_free");
}

static void collective(struct statement *statement, struct scope scope)
{
    int count = some_count(statement), root = vary(statement, 0, scope.size);
    MPI_Request request;
    switch (fixed(statement, 1, 5)) {
    case 0:
        MPI(Barrier, scope.comm);
        log_call("MPI_Barrier");
        break;
    case 1:
        MPI(Bcast, received, count, MPI_INT, root, scope.comm);
        log_call("MPI_Bcast bytes=%d count=%d root=%d", 4 * count, count, root);
        break;
    case 2:
        MPI(Reduce, sent, received, count, MPI_INT, MPI_MAX, root, scope.comm);
        log_call("MPI_Reduce bytes=%d count=%d root=%d", 4 * count, count, root);
        break;
    case 3:
        MPI(Allreduce, sent, received, count, MPI_INT, MPI_SUM, scope.comm);
        log_call("MPI_Allreduce bytes=%d count=%d", 4 * count, count);
        break;
    default:
        MPI(Iallreduce, sent, received, count, MPI_INT, MPI_MIN, scope.comm, &request);
        log_call("MPI_Iallreduce bytes=%d count=%d", 4 * count, count);
        MPI(Wait, &request, MPI_STATUS_IGNORE);
        log_call("MPI_Wait");
    }
}

static void split(struct statement *statement, struct scope scope)
{
    struct scope inner = scope;
    if (fixed(statement, 0, 4) == 0) {
        MPI(Comm_dup, scope.comm, &inner.comm);
        log_call("MPI_Comm_dup");
    } else {
        int colour = scope.rank % (1 + vary(statement, 1, 3)), key = fixed(statement, 2, 2) ? -scope.rank : 0;
        MPI(Comm_split, scope.comm, colour, key, &inner.comm);
        log_call("MPI_Comm_split");
    }
    MPI_Group group, world;
    CHECK(PMPI_Comm_rank(inner.comm, &inner.rank) == 0 && PMPI_Comm_size(inner.comm, &inner.size) == 0);
    CHECK(PMPI_Comm_group(inner.comm, &group) == 0);
    CHECK(PMPI_Comm_group(MPI_COMM_WORLD, &world) == 0);
    CHECK(PMPI_Group_translate_ranks(group, 1, &(int){0}, world, &inner.leader) == 0);
    CHECK(PMPI_Group_free(&group) == 0 && PMPI_Group_free(&world) == 0);
    run_body(statement, inner);
    MPI(Comm_free, &inner.comm);
    log_call("MPI_Comm_free");
}

const struct kind MESSAGE_KINDS[] = {
    {.run = exchange},         {overlap, .has_body = true},
    {.run = persist},          {.run = pass_on},
    {.run = fan_in},           {.run = send_a_vector},
    {.run = collective},       {.run = collective},
    {split, .has_body = true}, {0},
};
