#include "jobs.h"

#include "compress/peer_coding.h"

enum { STEPS = 4, SENDS = 5, WRITES = 3, SIDES = 4, NO_PEER = -1, WORLD = -2, BYTE = -5 };
enum site { HALO, SEND, PWRITE = SEND + SENDS };

/* A rank in the squarest 2-D grid. The number of ranks also chooses what the job does. */
struct member {
    int64_t rank, ranks, x, y, rows, columns;
};

static struct member member_of(int64_t rank, int64_t ranks)
{
    int64_t rows = 1;
    for (int64_t divisor = 2; divisor * divisor <= ranks; divisor++)
        rows = ranks % divisor == 0 ? divisor : rows;
    return (struct member){rank, ranks, rank / (ranks / rows), rank % (ranks / rows), rows, ranks / rows};
}

static uint64_t choose(const struct member *at, uint64_t what, uint64_t choices)
{
    return hash_pair((uint64_t)at->ranks, what) % choices;
}

static int64_t number(const struct member *at, uint64_t what)
{
    const int64_t numbers[] = {
        7,
        3 * at->rank + 1,
        100 * at->x + 8 * at->y,
        at->x * at->y,
        at->rank / (4 * at->columns),
        at->rank == 0 ? 99 : 2 * at->rank,
        at->rank == at->ranks / 3 ? 5 : 6,
        at->x < 9 ? 5 * at->x : 4 * at->x + 9,
        at->ranks - at->rank,
    };
    return numbers[choose(at, what, COUNT_OF(numbers))];
}

static int64_t peer(const struct member *at, uint64_t what, int64_t step)
{
    const int64_t peers[] = {
        0,
        step,
        (at->rank + 7) % at->ranks,
        (at->rank + step * at->columns) % at->ranks,
        at->ranks - 1 - at->rank,
        (at->rank ^ 512) % at->ranks,
        at->rank - at->y,
    };
    return peers[choose(at, what, COUNT_OF(peers))];
}

static void send(struct simulated_process *process, unsigned site, int64_t count, int64_t dest, int64_t tag,
                 int64_t place)
{
    simulated_begin(process, FUNCTION_MPI_Send, site, 0, 0);
    PUT(process, count, BYTE, 1, peer_encode(dest, place), tag, WORLD, place, 0);
    simulated_end(process, 1, 1000, 100);
}

static void exchange(struct simulated_process *process, const struct member *at)
{
    bool is_periodic = choose(at, 1, 2), skips = choose(at, 2, 2);
    for (int side = 0; side < SIDES; side++) {
        int64_t x = at->x + (side == 1) - (side == 0), y = at->y + (side == 3) - (side == 2);
        y = is_periodic ? (y + at->columns) % at->columns : y;
        bool exists = x >= 0 && x < at->rows && y >= 0 && y < at->columns;
        if (exists || !skips)
            send(process, HALO, 8, exists ? x * at->columns + y : NO_PEER, side, place_of(at->rank, at->ranks));
    }
}

static int64_t offset_of(const struct member *at, uint64_t write)
{
    return (int64_t)(write / WRITES) * (number(at, 3) + 4096) + number(at, 4) + 64 * (int64_t)(write % WRITES);
}

static void run(struct simulated_process *process, int64_t ranks)
{
    struct member at = member_of(process->rank, ranks);
    for (int64_t step = 0; step < STEPS; step++) {
        if (choose(&at, 0, 4) > 0)
            exchange(process, &at);
        for (unsigned i = 0; i + 1 < SENDS; i++)
            if (i > 0 || number(&at, 5) < 500)
                send(process, SEND + i, number(&at, 10 + i) + step, peer(&at, 20 + i, step), number(&at, 30 + i),
                     place_of(at.rank, ranks));
        /* Along the row, in a communicator of its own. */
        send(process, SEND + SENDS - 1, 1, (at.y + 1) % at.columns, 0, place_of(at.y, at.columns));
        char path[64];
        (void)snprintf(path, sizeof path, "/out/%03lld.%lld", (long long)number(&at, 6), (long long)step);
        struct name_row file = stream_add_name(&process->stream, path);
        for (int64_t i = 0; i < WRITES; i++) {
            simulated_begin(process, FUNCTION_pwrite, PWRITE, 0, file.name);
            PUT(process, 0, file.row, 8, 0, 0, offset_of(&at, (uint64_t)(step * WRITES + i)), 8, 0);
            simulated_end(process, 8, 5000, 50);
        }
    }
}

static void run_thread(struct simulated_process *process, int64_t ranks)
{
    struct member at = member_of(process->rank, ranks);
    const bool has_thread[] = {false, true, at.rank == at.ranks / 2, at.x > 4};
    for (int64_t i = 0; has_thread[choose(&at, 7, COUNT_OF(has_thread))] && i < STEPS; i++)
        send(process, SEND + SENDS - 1, number(&at, 8) + i, 0, 0, place_of(0, 1));
}

static bool check(const rondo_call *call, int64_t ranks, uint64_t seen)
{
    struct member at = member_of(call->rank, ranks);
    return call->file == NULL || call->offset == offset_of(&at, seen);
}

const struct simulated_job FORMULAS_JOB = {"formulas", run, check, run_thread};
