/* Counts calls for the MPI-IO module. */
#include "analyze/counters/rank_counters.h"

/* Converts a stored access mode to the bit values that MPICH and Open MPI use. */
static int64_t native_mode(int64_t stored)
{
    static const int BITS[] = {2, 4, 8, 1, 64, 16, 32, 256, 128};
    int64_t mode = 0;
    for (size_t i = 0; i < COUNT_OF(BITS); i++)
        mode |= (uint64_t)stored >> i & 1 ? BITS[i] : 0;
    return mode;
}

static void count_hints(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                        const struct counting_rule *rule)
{
    (void)state;
    const rondo_call *call = calls->call;
    int info = rule->params.info;
    const char *name = info < 0 ? NULL : rondo_constant_name(&call->function->params[info], call->args[info].value);
    count_calls(&COUNTER(&live->record, C_HINTS), calls, name == NULL || strcmp(name, "MPI_INFO_NULL") != 0);
}

/* Notes whether one rank opens the file alone. */
static struct live_record *follow_open(struct rank_counters *state, struct visit *visit, struct like_calls *calls,
                                       const struct counting_rule *rule)
{
    const struct comm *comm = comms_find(&state->comms, facts_of(state->analysis, calls->call), calls->call);
    calls->notes[NOTE_OTHER] = comm != NULL && comm->size == 1;
    return follow_plain(state, visit, calls, rule);
}

static void count_open(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                       const struct counting_rule *rule)
{
    struct record *record = &live->record;
    count_hints(state, live, calls, rule);
    count_calls(&COUNTER(record, calls->notes[NOTE_OTHER] ? C_OPENS : C_OTHER_OPENS), calls, 1);
    COUNTER(record, C_MODE) = native_mode(value_or(calls->call, rule->params.amode, 0));
    record_stamp(record, calls, C_OPEN_START, C_OPEN_END);
}

static void count_transfer(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                           const struct counting_rule *rule)
{
    int64_t bytes = mpiio_requested_bytes(calls->call, rule);
    rank_add_access(state, live, calls, rule->is_write, &bytes);
}

void mpiio_rule(const struct facts *facts, struct counting_rule *rule)
{
    static const struct named_rule RULES[] = {
        {"MPI_File_open", follow_open, count_open, COUNTERS, false},
        {"MPI_File_close", follow_close, count_close, COUNTERS, false},
        {"MPI_File_sync", follow_plain, NULL, C_SYNCS, true},
        {"MPI_File_set_view", follow_plain, count_hints, C_VIEWS, false},
        {0},
    };
    const rondo_function *function = facts->function;
    enum counter kind = facts->flags & CALL_SPLIT            ? C_SPLIT
                        : facts->classes & RONDO_NONBLOCKING ? C_NONBLOCKING
                        : facts->classes & RONDO_COLLECTIVE  ? C_COLLECTIVE
                                                             : C_ACCESSES;
    rule->module = MOD_MPIIO;
    rule->params.count = number_named(function, "count");
    rule->params.comm = facts->comm;
    rule->params.unit = facts->unit;
    rule->params.amode = number_named(function, "amode");
    rule->params.info = number_named(function, "info");
    if (facts->classes & (RONDO_READ | RONDO_WRITE))
        set_rule(rule, follow_access, count_transfer, kind + rule->is_write);
    else
        find_rule(rule, RULES, function);
}
