/* Sends random messages in every manner, on communicators that are made in every manner and then freed. See log.h.
 * Usage: random_traffic SEED ROUNDS, on 4 to 6 ranks. */
#include "log.h"

enum { POOL = 4, MOST_MESSAGES = 24, LONGEST = 4 };

/* All ranks draw the same numbers from `shared`, and their own from `own`. */
static unsigned shared, own;

static int draw(unsigned *from, int below)
{
    return rand_r(from) / 7 % below;
}

static bool is_inter(MPI_Comm comm)
{
    int flag;
    MPI_Comm_test_inter(comm, &flag);
    return flag;
}

static int first_member(MPI_Comm comm, bool is_remote)
{
    MPI_Group group, world;
    int member;
    (is_remote ? MPI_Comm_remote_group : MPI_Comm_group)(comm, &group);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_translate_ranks(group, 1, &(int){0}, world, &member);
    MPI_Group_free(&group);
    MPI_Group_free(&world);
    return member;
}

/* The ranks whose number has the caller's parity, or the other parity, from the highest down. */
static MPI_Group group_of_parity(int is_other)
{
    int parity = (world_rank + is_other) % 2, highest = world_size - 1 - (world_size - 1 + parity) % 2;
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{highest, parity, -2}}, &group);
    MPI_Group_free(&world);
    return group;
}

static MPI_Comm make_intercomm(void)
{
    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - world_rank % 2, 99, &inter);
    MPI_Comm_free(&half);
    return inter;
}

static MPI_Comm make_from_world(int manner, unsigned seed)
{
    MPI_Comm made, grid;
    MPI_Group group = group_of_parity(0);
    if (manner == 0) {
        MPI_Comm_create(MPI_COMM_WORLD, group, &made);
    } else if (manner == 1) {
        /* One half of the ranks makes a communicator more than the other. */
        for (int left = world_rank % 2; MPI_Comm_create_group(MPI_COMM_WORLD, group, 5, &made), left > 0; left--)
            MPI_Comm_free(&made);
    } else if (manner == 2) {
        int dims[2] = {0, 0};
        MPI_Dims_create(world_size, 2, dims);
        MPI_Cart_create(MPI_COMM_WORLD, 2, dims, (int[]){1, 0}, 1, &grid);
        MPI_Cart_sub(grid, (int[]){(int)(seed % 2), (int)(1 - seed % 2)}, &made);
        MPI_Comm_free(&grid);
    } else if (manner == 3) {
        int next = (world_rank + 1) % world_size, last = (world_rank + world_size - 1) % world_size;
        MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &last, &(int){1}, 1, &next, &(int){1}, MPI_INFO_NULL, 1,
                                       &made);
    } else if (manner == 4) {
        MPI_Graph_create(MPI_COMM_WORLD, 2, (int[]){1, 2}, (int[]){1, 0}, 0, &made);
    } else if (manner == 5) {
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, -world_rank, MPI_INFO_NULL, &made);
    } else {
        made = make_intercomm();
    }
    MPI_Group_free(&group);
    return made;
}

static MPI_Comm derive(MPI_Comm parent, int manner)
{
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Request request;
    if (parent == MPI_COMM_NULL)
        return made;
    if (manner == 0) {
        MPI_Comm_dup(parent, &made);
    } else if (manner == 1) {
        MPI_Comm_idup(parent, &made, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (manner == 2 && is_inter(parent)) {
        MPI_Intercomm_merge(parent, world_rank % 2, &made);
    } else if (is_inter(parent)) {
        /* MPICH 4.0 may hang later if a colour is on one side only. */
        MPI_Comm_split(parent, world_rank / 2 % 2, draw(&own, 9), &made);
    } else {
        MPI_Comm_split(parent, draw(&own, 8) == 0 ? MPI_UNDEFINED : draw(&own, 2), draw(&own, 9), &made);
    }
    return made;
}

static void replace(struct named *pool, int round)
{
    struct named *old = &pool[1 + draw(&shared, POOL - 1)];
    MPI_Comm parent = pool[draw(&shared, POOL)].comm;
    int manner = draw(&shared, 16);
    if (old->comm != MPI_COMM_NULL && old->comm != parent)
        MPI_Comm_free(&old->comm);
    MPI_Comm made = manner < 8 ? derive(parent, manner % 4) : make_from_world(manner - 8, shared);
    if (old->comm != MPI_COMM_NULL)
        MPI_Comm_free(&old->comm);
    old->comm = made;
    if (made == MPI_COMM_NULL)
        return;
    int first = first_member(made, false), second = first_member(made, is_inter(made));
    snprintf(old->name, sizeof old->name, "round%d.%d", round, first < second ? first : second);
}

struct transfer {
    int peer, tag;
    long payload[LONGEST];
    MPI_Request persistent;
};

struct transfers {
    int count;
    struct transfer items[MOST_MESSAGES];
    MPI_Request requests[MOST_MESSAGES];
};

static void send(struct transfer *it, MPI_Request *request, const struct named *on)
{
    int manner = draw(&own, 3), length = 1 + draw(&own, LONGEST);
    stamp(it->payload, on);
    if (manner == 0) {
        MPI_Send_init(it->payload, length, MPI_LONG, it->peer, it->tag, on->comm, request);
        MPI_Start(request);
        it->persistent = *request;
    } else {
        (manner == 1 ? MPI_Isend : MPI_Issend)(it->payload, length, MPI_LONG, it->peer, it->tag, on->comm, request);
    }
}

static void receive_after_probe(struct transfer *it, const struct named *on)
{
    MPI_Message message;
    MPI_Status status = {0};
    int manner = draw(&own, 4), found = manner < 2;
    if (manner == 0)
        MPI_Probe(it->peer, it->tag, on->comm, &status);
    else if (manner == 1)
        MPI_Mprobe(it->peer, it->tag, on->comm, &message, &status);
    while (!found && manner == 2)
        MPI_Iprobe(it->peer, it->tag, on->comm, &found, &status);
    while (!found)
        MPI_Improbe(it->peer, it->tag, on->comm, &found, &message, &status);
    if (manner % 2 == 0)
        MPI_Recv(it->payload, LONGEST, MPI_LONG, status.MPI_SOURCE, status.MPI_TAG, on->comm, MPI_STATUS_IGNORE);
    else
        MPI_Mrecv(it->payload, LONGEST, MPI_LONG, &message, MPI_STATUS_IGNORE);
    log_step("probed", it->payload[0], on);
    log_step("received", it->payload[0], on);
}

/* The cancellation races with the message. Returns whether the message won. */
static bool receive_despite_cancel(struct transfer *it, const struct named *on)
{
    MPI_Request request;
    MPI_Status status;
    int is_cancelled;
    MPI_Irecv(it->payload, LONGEST, MPI_LONG, it->peer, it->tag, on->comm, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &is_cancelled);
    if (!is_cancelled)
        log_step("received", it->payload[0], on);
    return !is_cancelled;
}

static void receive(struct transfer *it, MPI_Request *request, const struct named *on, bool may_cancel)
{
    int manner = draw(&own, 8);
    *request = MPI_REQUEST_NULL;
    if (manner == 0) {
        MPI_Recv(it->payload, LONGEST, MPI_LONG, it->peer, it->tag, on->comm, MPI_STATUS_IGNORE);
        log_step("received", it->payload[0], on);
    } else if (manner == 1) {
        receive_after_probe(it, on);
    } else if (manner == 2) {
        MPI_Recv_init(it->payload, LONGEST, MPI_LONG, it->peer, it->tag, on->comm, request);
        MPI_Startall(1, request);
        it->persistent = *request;
    } else if (manner != 3 || !may_cancel || !receive_despite_cancel(it, on)) {
        MPI_Irecv(it->payload, LONGEST, MPI_LONG, it->peer, it->tag, on->comm, request);
    }
}

/* Completes the receives in an order that is not that of their posting. */
static void complete(struct transfers *in, const struct named *on)
{
    int manner = draw(&own, 3), indices[MOST_MESSAGES], count = 0;
    MPI_Status statuses[MOST_MESSAGES];
    for (int i = in->count - 1; manner == 0 && i >= 0; i--) {
        if (in->requests[i] == MPI_REQUEST_NULL)
            continue;
        MPI_Wait(&in->requests[i], MPI_STATUS_IGNORE);
        log_step("received", in->items[i].payload[0], on);
    }
    while (manner == 1 &&
           (MPI_Waitany(in->count, in->requests, indices, MPI_STATUS_IGNORE), indices[0] != MPI_UNDEFINED))
        log_step("received", in->items[indices[0]].payload[0], on);
    while (manner == 2 && (MPI_Waitsome(in->count, in->requests, &count, indices, statuses), count != MPI_UNDEFINED))
        for (int i = 0; i < count; i++)
            log_step("received", in->items[indices[i]].payload[0], on);
}

static void free_persistent(struct transfers *transfers)
{
    for (int i = 0; i < transfers->count; i++)
        if (transfers->items[i].persistent != MPI_REQUEST_NULL)
            MPI_Request_free(&transfers->items[i].persistent);
}

/* Wildcards must not take a message that a later receive needs. They cannot if the tag alone is wild, if each sender
 * has a tag of its own, or if all later receives take anything. */
enum wildcards { WILD_TAGS, WILD_SOURCES, WILD_FROM_THEN_ON, WILDCARD_KINDS };

static void add_wildcards(struct transfers *in, enum wildcards wildcards)
{
    int first = draw(&own, in->count + 1);
    for (int i = 0; i < in->count; i++) {
        bool is_wild = wildcards == WILD_FROM_THEN_ON ? i >= first : draw(&own, 2);
        in->items[i].tag = is_wild && wildcards != WILD_SOURCES ? MPI_ANY_TAG : in->items[i].tag;
        in->items[i].peer = is_wild && wildcards != WILD_TAGS ? MPI_ANY_SOURCE : in->items[i].peer;
    }
}

/* Each rank's messages follow from its rank in the communicator, so that their receivers know them. */
static void plan(struct transfers *transfers, unsigned seed, int sender, int receivers, int only,
                 enum wildcards wildcards)
{
    seed += 977U * (unsigned)sender;
    for (int left = 1 + draw(&seed, 4); left > 0; left--) {
        int receiver = draw(&seed, receivers), tag = wildcards == WILD_SOURCES ? sender : draw(&seed, 2);
        CHECK(transfers->count < MOST_MESSAGES);
        if (only < 0 || receiver == only)
            transfers->items[transfers->count++] =
                (struct transfer){only < 0 ? receiver : sender, tag, .persistent = MPI_REQUEST_NULL};
    }
}

static void exchange(const struct named *on, unsigned seed, enum wildcards wildcards, bool may_cancel)
{
    struct transfers out = {0}, in = {0};
    MPI_Status statuses[MOST_MESSAGES];
    int rank, size, peers;
    MPI_Comm_rank(on->comm, &rank);
    MPI_Comm_size(on->comm, &size);
    (is_inter(on->comm) ? MPI_Comm_remote_size : MPI_Comm_size)(on->comm, &peers);
    plan(&out, seed, rank, peers, -1, wildcards);
    for (int peer = 0; peer < peers; peer++)
        plan(&in, seed, peer, size, rank, wildcards);
    add_wildcards(&in, wildcards);
    for (int i = 0; i < out.count; i++)
        send(&out.items[i], &out.requests[i], on);
    for (int i = 0; i < in.count; i++)
        receive(&in.items[i], &in.requests[i], on, may_cancel);
    complete(&in, on);
    MPI_Waitall(out.count, out.requests, statuses);
    free_persistent(&in);
    free_persistent(&out);
}

static void shift(const struct named *on)
{
    int rank, size;
    long out, in;
    MPI_Comm_rank(on->comm, &rank);
    MPI_Comm_size(on->comm, &size);
    MPI_Sendrecv(stamp(&out, on), 1, MPI_LONG, (rank + 1) % size, 0, &in, 1, MPI_LONG, MPI_ANY_SOURCE, 0, on->comm,
                 MPI_STATUS_IGNORE);
    log_step("received", in, on);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    start_mpi(MPI_THREAD_SINGLE);
    shared = (unsigned)strtol(argv[1], NULL, 10);
    own = shared * 1000 + (unsigned)world_rank;
    bool may_cancel = shared % 2;
    struct named pool[POOL] = {{MPI_COMM_WORLD, "world"}};
    for (int i = 1; i < POOL; i++)
        pool[i].comm = MPI_COMM_NULL;
    for (int round = 0; round < strtol(argv[2], NULL, 10); round++) {
        if (draw(&shared, 3) == 0)
            replace(pool, round);
        const struct named *on = &pool[draw(&shared, POOL)];
        int manner = draw(&shared, WILDCARD_KINDS + 1);
        if (on->comm == MPI_COMM_NULL)
            continue;
        if (manner < WILDCARD_KINDS)
            exchange(on, shared, (enum wildcards)manner, may_cancel);
        else if (!is_inter(on->comm))
            shift(on);
        barrier(round, on);
    }
    fclose(log_file);
    return MPI_Finalize();
}
