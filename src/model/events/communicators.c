#include "model/events/communicators.h"

#include "format/constants.h"
#include "format/reader_limits.h"
#include "model/events/numbering.h"

enum { CODE_WORLD = CODE_NULL - 1, CODE_SELF = CODE_NULL - 2, MOST_PER_SLOT = 256 };
enum { RUN_FIRST, RUN_STRIDE, RUN_COUNT, RUN_ITEMS };

int64_t comm_member(const struct comm *comm, int64_t rank)
{
    if (comm == NULL || rank < 0)
        return -1;
    for (const int64_t *run = comm->runs; run < comm->runs + comm->run_count * RUN_ITEMS; run += RUN_ITEMS) {
        if (rank < run[RUN_COUNT])
            return run[RUN_FIRST] + rank * run[RUN_STRIDE];
        rank -= run[RUN_COUNT];
    }
    return -1;
}

/* Returns the rank in the communicator of the process whose world rank is `member`, or -1. */
static int64_t comm_rank_of(const struct comm *comm, int64_t member)
{
    int64_t before = 0;
    for (const int64_t *run = comm->runs; run < comm->runs + comm->run_count * RUN_ITEMS; run += RUN_ITEMS) {
        int64_t steps = run[RUN_STRIDE] == 0 ? 0 : (member - run[RUN_FIRST]) / run[RUN_STRIDE];
        if (steps >= 0 && steps < run[RUN_COUNT] && run[RUN_FIRST] + steps * run[RUN_STRIDE] == member)
            return before + steps;
        before += run[RUN_COUNT];
    }
    return -1;
}

static bool is_valid_run(const int64_t *run, int64_t ranks)
{
    if (run[RUN_COUNT] < 1 || run[RUN_COUNT] > MOST_RANKS || run[RUN_STRIDE] < -ranks || run[RUN_STRIDE] > ranks ||
        run[RUN_FIRST] < -1 || run[RUN_FIRST] >= ranks)
        return false;
    int64_t last = run[RUN_FIRST] + (run[RUN_COUNT] - 1) * run[RUN_STRIDE];
    return last >= -1 && last < ranks;
}

/* If a damaged trace gives invalid ranks, the communicator has no members. */
static struct comm comm_of(const struct comms *comms, const int64_t *runs, size_t items)
{
    struct comm comm = {.runs = runs, .run_count = items / RUN_ITEMS}, unknown = {.runs = comms->runs, .own = -1};
    if (comm.run_count == 0)
        return unknown;
    for (size_t r = 0; r < comm.run_count; r++) {
        if (!is_valid_run(runs + r * RUN_ITEMS, comms->analysis->info->ranks))
            return unknown;
        comm.size += runs[r * RUN_ITEMS + RUN_COUNT];
    }
    comm.hash = hash_bytes(runs, comm.run_count * RUN_ITEMS * sizeof *runs, 0);
    comm.own = comm_rank_of(&comm, comms->rank);
    return comm;
}

/* The kind is "comm", "win", "fh" or "file". This runs for every MPI call, so it takes one letter. */
uint64_t slot_key(const rondo_call *call, int param)
{
    return (uint64_t)call->args[param].value << 8 | (uint8_t)call->function->params[param].kind[0];
}

static bool may_be_confused(const struct comm *one, const struct comm *other)
{
    return one->size == 0 || other->size == 0 ||
           (one->size == other->size && (one->own == other->own || one->own < 0 || other->own < 0));
}

/* Makes the object that a call creates the latest of its slot, and returns it. */
static struct comm *bind_slot(struct comms *comms, const rondo_call *call, int param, const int64_t *runs, size_t items)
{
    if (call->failed || value_or(call, param, CODE_NULL) < 0)
        return NULL;
    struct arena *arena = &comms->analysis->arena;
    struct comm made = comm_of(comms, runs, items);
    ref known = (ref)table_get(arena, &comms->slots, slot_key(call, param));
    struct comm *latest = known == 0 ? NULL : arena_at(arena, known), **link = &latest, *comm = NULL;
    for (int tried = 0; *link != NULL && (*link)->hash != made.hash; link = &(*link)->other) {
        comms->has_reuse = true;
        comms->is_ambiguous |= may_be_confused(*link, &made);
        if (++tried == MOST_PER_SLOT) {
            comms->is_ambiguous = true;
            (*link)->other = NULL;
        }
    }
    if (*link != NULL) {
        comm = *link;
        *link = comm->other;
    } else {
        made.runs = arena_copy(arena, made.runs, made.run_count * RUN_ITEMS * sizeof *made.runs);
        comm = arena_copy(arena, &made, sizeof made);
    }
    comm->other = latest;
    limit_check(arena, comms->slots.count, MOST_HANDLE_SLOTS, "communicator slots in one rank");
    table_put(arena, &comms->slots, slot_key(call, param), arena_ref(arena, comm));
    return comm;
}

struct comm *comms_track(struct comms *comms, const struct facts *facts, const rondo_call *call)
{
    size_t items = length_of(call, facts->members);
    return bind_slot(comms, call, facts->made, items == 0 ? NULL : call->args[facts->members].items, items);
}

struct comm *comms_track_file(struct comms *comms, const struct facts *facts, const rondo_call *call,
                              const struct comm *parent)
{
    return bind_slot(comms, call, facts->opened, parent == NULL ? NULL : parent->runs,
                     parent == NULL ? 0 : parent->run_count * RUN_ITEMS);
}

static void scan_batch(const rondo_batch *batch, void *data)
{
    struct comms *comms = data;
    comms_track(comms, facts_of(comms->analysis, batch->call), batch->call);
}

void comms_scan(struct comms *comms, struct analysis *analysis, int64_t rank)
{
    *comms = (struct comms){analysis, rank, .runs = {0, 1, analysis->info->ranks, rank, 1, 1}};
    comms->world = comm_of(comms, comms->runs, RUN_ITEMS);
    comms->self = comm_of(comms, comms->runs + RUN_ITEMS, RUN_ITEMS);
    comms->world.is_world = comms->self.is_self = true;
    comms->world.key = (struct comm_key){hash_pair(FOR_WORLD, 0), true};
    comms->self.key = (struct comm_key){hash_pair(FOR_SELF, (uint64_t)rank), true};
    uint32_t *alike = ARENA_NEW(&analysis->arena, uint32_t, rondo_function_count(analysis->trace));
    bool makes_any = false;
    for (size_t i = 0; i < rondo_function_count(analysis->trace); i++) {
        const struct facts *facts = &analysis->facts[i];
        alike[i] = facts->made < 0 ? RONDO_LEAVE_OUT : param_bit(facts->made) | param_bit(facts->members);
        makes_any |= facts->made >= 0;
    }
    if (makes_any)
        rondo_cursor_batches(analysis->cursor, rank, alike, scan_batch, comms);
    analysis_check_cursor(analysis, analysis->cursor);
}

struct comm *comms_at(struct comms *comms, const rondo_call *call, int param, int64_t place)
{
    int64_t code = value_or(call, param, CODE_NULL);
    if (code < 0)
        return code == CODE_WORLD ? &comms->world : code == CODE_SELF ? &comms->self : NULL;
    const struct arena *arena = &comms->analysis->arena;
    ref known = (ref)table_get(arena, &comms->slots, slot_key(call, param));
    struct comm *comm = known == 0 ? NULL : arena_at(arena, known);
    while (comm != NULL && place != 0 && comm->size != 0 &&
           (comm->size != place >> 32 || (comm->own >= 0 && comm->own != (place & UINT32_MAX))))
        comm = comm->other;
    return comm;
}

const struct comm *comms_find(const struct comms *comms, const struct facts *facts, const rondo_call *call)
{
    return comms_at((struct comms *)comms, call, facts->comm, value_or(call, facts->place, 0));
}
