/* Counts PnetCDF calls for the PNETCDF_FILE and PNETCDF_VAR modules. */
#include "analyze/counters/rank_counters.h"

static void count_file_open(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                            const struct counting_rule *rule)
{
    (void)state, (void)rule;
    record_stamp(&live->record, calls, C_OPEN_START, C_OPEN_END);
}

static void count_file_close(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                             const struct counting_rule *rule)
{
    (void)state;
    struct record *record = &live->record;
    record_stamp(record, calls, C_CLOSE_START, C_CLOSE_END);
    for (int is_write = 0; is_write < 2; is_write++) {
        int64_t bytes = value_or(calls->call, rule->params.bytes_moved[is_write], 0);
        count_calls(&COUNTER(record, C_BYTES + is_write), calls, bytes > 0 ? bytes : 0);
    }
}

static void count_wait(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                       const struct counting_rule *rule)
{
    (void)state;
    struct record *record = &live->record;
    count_calls(&COUNTER(record, C_WAITS) + rule->form, calls, 1);
    record_stamp(record, calls, C_WAIT_START, C_WAIT_END);
    for (size_t i = 0; i < length_of(calls->call, rule->params.statuses); i++)
        count_calls(&COUNTER(record, C_WAIT_FAILURES), calls, calls->call->args[rule->params.statuses].items[i] != 0);
}

/* The length of the record dimension is stored as 0, and is left out of the number of points. */
static void count_variable_open(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                                const struct counting_rule *rule)
{
    (void)state;
    struct record *record = &live->record;
    const rondo_call *call = calls->call;
    size_t rank = length_of(call, rule->params.dims);
    record_stamp(record, calls, C_OPEN_START, C_OPEN_END);
    record_set_shape(record, call, rule->params.dims, rule->params.type_size);
    if (rank == 0 || call->args[rule->params.dims].items[0] != 0)
        return;
    COUNTER(record, C_IS_RECORD) = COUNTER(record, C_POINTS) = 1;
    for (size_t i = 1; i < rank; i++)
        COUNTER(record, C_POINTS) =
            wrapping_mul(COUNTER(record, C_POINTS), (uint64_t)call->args[rule->params.dims].items[i]);
}

static void count_transfer(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                           const struct counting_rule *rule)
{
    const rondo_call *call = calls->call;
    int64_t access[WIDEST_ACCESS] = {(int64_t)calls->bytes};
    size_t rank = length_of(call, rule->params.count), first = rank - smaller(rank, SHOWN_DIMENSIONS);
    bool has_strides = length_of(call, rule->params.stride) == rank;
    for (size_t i = first; i < rank; i++) {
        access[1 + i - first] = call->args[rule->params.count].items[i];
        if (rule->params.stride >= 0)
            access[1 + SHOWN_DIMENSIONS + i - first] = has_strides ? call->args[rule->params.stride].items[i] : 1;
    }
    count_calls(&COUNTER(&live->record, C_FORMS) + rule->form, calls, 1);
    rank_add_access(state, live, calls, rule->is_write, access);
}

/* Returns a function's position among the columns from PUT_VAR on, or -1. Darshan names those columns after a part of
 * the function's name, such as IPUT_VARA for ncmpi_iput_vara_int, so the name is what decides. */
static int form_of(const char *name)
{
    static const char *const VERBS[] = {"put", "get", "iput", "iget", "bput"};
    int first = 0;
    for (size_t i = 0; i < COUNT_OF(VERBS); i++) {
        const char *letters = i < 2 ? "_1asmnd" : "_1asmn";
        char start[32];
        size_t size = (size_t)snprintf(start, sizeof start, "ncmpi_%s_var", VERBS[i]);
        const char *letter = strncmp(name, start, size) != 0 ? NULL : strchr(letters, name[size] ? name[size] : '_');
        if (letter != NULL)
            return first + (int)(letter - letters);
        first += (int)strlen(letters);
    }
    return -1;
}

static void variable_rule(const struct facts *facts, struct counting_rule *rule)
{
    enum counter kind = facts->classes & RONDO_NONBLOCKING  ? C_NONBLOCKING
                        : facts->classes & RONDO_COLLECTIVE ? C_COLLECTIVE
                                                            : C_ACCESSES;
    rule->module = MOD_NC_VAR;
    if (rule->form >= 0) {
        set_rule(rule, follow_access, count_transfer, kind + rule->is_write);
        rule->params.count = array_named(facts->function, "count");
        rule->params.stride = array_named(facts->function, "stride");
    } else {
        set_rule(rule, follow_plain, count_variable_open, C_OPENS);
        rule->params.dims = array_named(facts->function, "dims");
        rule->params.type_size = number_named(facts->function, "type_size");
    }
}

void pnetcdf_rule(const struct facts *facts, struct counting_rule *rule)
{
    static const struct named_rule RULES[] = {
        {"ncmpi_create", follow_plain, count_file_open, C_OTHER_OPENS, false},
        {"ncmpi_open", follow_plain, count_file_open, C_OPENS, false},
        {"ncmpi_close", follow_plain, count_file_close, COUNTERS, false},
        {"ncmpi_redef", follow_plain, NULL, C_REDEFS, false},
        {"ncmpi_enddef,ncmpi__enddef", follow_plain, NULL, COUNTERS, false},
        {"ncmpi_sync", follow_plain, NULL, C_SYNCS, false},
        {"ncmpi_wait,ncmpi_wait_all", follow_plain, count_wait, COUNTERS, false},
        {0},
    };
    const rondo_function *function = facts->function;
    rule->form = form_of(function->name);
    if (rule->form >= 0 || is_among(function->name, "ncmpi_def_var,ncmpi_inq_varid")) {
        variable_rule(facts, rule);
        return;
    }
    find_rule(rule, RULES, function);
    rule->module = MOD_NC_FILE;
    rule->form = (facts->flags & CALL_COLLECTIVE) != 0;
    rule->time_counter = rule->apply == count_wait ? C_WAIT_TIME : C_META_TIME;
    rule->params.bytes_moved[0] = number_named(function, "bytes_read");
    rule->params.bytes_moved[1] = number_named(function, "bytes_written");
    rule->params.statuses = array_named(function, "statuses");
}
