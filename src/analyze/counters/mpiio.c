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

static struct record *count_hints(struct rank_counters *state, const rondo_event *event,
                                  const struct counting_rule *rule)
{
    struct record *record = &rank_add_call(state, event, rule)->record;
    int info = rule->params.info;
    const char *name =
        info < 0 ? NULL : rondo_constant_name(&event->call->function->params[info], event->call->args[info].value);
    COUNTER(record, C_HINTS) += name == NULL || strcmp(name, "MPI_INFO_NULL") != 0;
    return record;
}

static void count_open(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule)
{
    struct record *record = count_hints(state, event, rule);
    const struct comm *comm =
        comms_find(&state->events->handles->comms, facts_of(state->analysis, event->call), event->call);
    COUNTER(record, comm != NULL && comm->size == 1 ? C_OPENS : C_OTHER_OPENS)++;
    COUNTER(record, C_MODE) = native_mode(value_or(event->call, rule->params.amode, 0));
    record_stamp(record, event, C_OPEN_START, C_OPEN_END);
}

static void count_view(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule)
{
    count_hints(state, event, rule);
}

/* Counts the bytes that were requested, even if the file ends before them. */
static void count_transfer(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule)
{
    int64_t bytes = wrapping_mul(value_or(event->call, rule->params.count, 0),
                                 (uint64_t)value_or(event->call, rule->params.unit, 0));
    rank_add_access(state, rank_add_call(state, event, rule), event, rule->is_write, &bytes);
}

void mpiio_rule(const struct facts *facts, struct counting_rule *rule)
{
    static const struct named_rule RULES[] = {
        {"MPI_File_open", count_open, COUNTERS, false},
        {"MPI_File_close", count_close, COUNTERS, false},
        {"MPI_File_sync", count_plain, C_SYNCS, true},
        {"MPI_File_set_view", count_view, C_VIEWS, false},
        {0},
    };
    const rondo_function *function = facts->function;
    enum counter kind = facts->flags & CALL_SPLIT            ? C_SPLIT
                        : facts->classes & RONDO_NONBLOCKING ? C_NONBLOCKING
                        : facts->classes & RONDO_COLLECTIVE  ? C_COLLECTIVE
                                                             : C_ACCESSES;
    rule->module = MOD_MPIIO;
    rule->params.count = number_named(function, "count");
    rule->params.unit = facts->unit;
    rule->params.amode = number_named(function, "amode");
    rule->params.info = number_named(function, "info");
    if (facts->classes & (RONDO_READ | RONDO_WRITE))
        set_rule(rule, count_transfer, kind + rule->is_write);
    else
        find_rule(rule, RULES, function);
}
