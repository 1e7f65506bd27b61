/* Counts HDF5 calls for the H5F and H5D modules. */
#include "analyze/counters/rank_counters.h"
#include "format/constants_libraries.h"

/* The codes under which a trace stores HDF5's constants, so that HDF5's headers are not needed. */
#define AS_PLACE(name) PLACE_OF_##name,
enum { H5KIND_CONSTANTS(AS_PLACE) };
enum { H5SELECTION_CONSTANTS(AS_PLACE) };
enum { H5TRANSFER_CONSTANTS(AS_PLACE) };
#define CODE_OF(name) (-1 - PLACE_OF_##name)

enum { REGULAR_SELECTS, IRREGULAR_SELECTS, POINT_SELECTS };

static void count_file_open(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                            const struct counting_rule *rule)
{
    (void)state;
    struct record *record = &live->record;
    COUNTER(record, C_USES_MPIIO) |= value_or(calls->call, rule->params.mpiio, 0) > 0;
    record_stamp(record, calls, C_OPEN_START, C_OPEN_END);
}

static struct live_record *follow_dataset_open(struct rank_counters *state, struct visit *visit,
                                               struct like_calls *calls, const struct counting_rule *rule)
{
    (void)visit;
    const rondo_call *call = calls->call;
    int dataset = facts_of(state->analysis, call)->dataset;
    if (value_or(call, rule->params.kind, 0) != CODE_OF(H5I_DATASET))
        return NULL;
    return rank_dataset_record(state, rule->module, call,
                               text_of(call, dataset) != NULL ? dataset : rule->params.object);
}

static void count_dataset_open(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                               const struct counting_rule *rule)
{
    (void)state;
    const rondo_call *call = calls->call;
    struct record *record = &live->record;
    size_t rank = length_of(call, rule->params.chunk);
    record_stamp(record, calls, C_OPEN_START, C_OPEN_END);
    record_set_shape(record, call, rule->params.dims, rule->params.type_size);
    for (size_t i = 0; i < smaller(rank, SHOWN_DIMENSIONS); i++)
        (&COUNTER(record, C_CHUNK))[i] = call->args[rule->params.chunk].items[rank - 1 - i];
    COUNTER(record, C_USES_DEPRECATED) |= is_among(call->function->name, "H5Dcreate1,H5Dopen1");
}

/* Darshan shows the first dimension as the fifth. */
static void describe_slab(const rondo_call *call, const struct counting_rule *rule, int64_t *access)
{
    size_t rank = smaller(smaller(length_of(call, rule->params.count), length_of(call, rule->params.block)),
                          smaller(length_of(call, rule->params.stride), SHOWN_DIMENSIONS));
    for (size_t i = 0; i < rank; i++) {
        access[SHOWN_DIMENSIONS - i] =
            wrapping_mul(call->args[rule->params.count].items[i], (uint64_t)call->args[rule->params.block].items[i]);
        access[WIDEST_ACCESS - 1 - i] = call->args[rule->params.stride].items[i];
    }
}

static void count_transfer(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                           const struct counting_rule *rule)
{
    const rondo_call *call = calls->call;
    int64_t access[WIDEST_ACCESS] = {(int64_t)calls->bytes}, *selects = &COUNTER(&live->record, C_SELECTIONS);
    int64_t selection = value_or(call, rule->params.selection, CODE_OF(H5S_SEL_ALL));
    bool is_slab = selection == CODE_OF(H5S_SEL_HYPERSLABS), is_regular = value_or(call, rule->params.regular, 0) > 0;
    count_calls(&selects[REGULAR_SELECTS], calls, selection == CODE_OF(H5S_SEL_ALL) || (is_slab && is_regular));
    count_calls(&selects[IRREGULAR_SELECTS], calls, is_slab && !is_regular);
    count_calls(&selects[POINT_SELECTS], calls, selection == CODE_OF(H5S_SEL_POINTS));
    if (is_slab && is_regular)
        describe_slab(call, rule, access);
    COUNTER(&live->record, C_USES_MPIIO) |= value_or(call, rule->params.transfer, 0) == CODE_OF(H5FD_MPIO_COLLECTIVE);
    rank_add_access(state, live, calls, rule->is_write, access);
}

static void transfer_rule(const rondo_function *function, struct counting_rule *rule)
{
    set_rule(rule, follow_access, count_transfer, C_ACCESSES + rule->is_write);
    rule->params.selection = number_named(function, "selection");
    rule->params.regular = number_named(function, "regular");
    rule->params.stride = array_named(function, "stride");
    rule->params.count = array_named(function, "count");
    rule->params.block = array_named(function, "block");
    rule->params.transfer = number_named(function, "transfer");
}

static void open_rule(const rondo_function *function, struct counting_rule *rule)
{
    set_rule(rule, follow_dataset_open, count_dataset_open, C_OPENS);
    rule->params.kind = number_named(function, "kind");
    rule->params.object = param_named(function, "object");
    rule->params.dims = array_named(function, "dims");
    rule->params.chunk = array_named(function, "chunk");
    rule->params.type_size = number_named(function, "type_size");
}

void hdf5_rule(const struct facts *facts, struct counting_rule *rule)
{
    static const struct named_rule FILE_RULES[] = {
        {"H5Fcreate,H5Fcreate_async,H5Fopen,H5Fopen_async", follow_plain, count_file_open, C_OPENS, false},
        {"H5Fflush,H5Fflush_async", follow_plain, NULL, C_SYNCS, false},
        {"H5Fclose,H5Fclose_async", follow_close, count_close, COUNTERS, false},
        {0},
    };
    static const struct named_rule DATASET_RULES[] = {
        {"H5Dflush", follow_plain, NULL, C_SYNCS, false},
        {"H5Dclose,H5Dclose_async", follow_close, count_close, COUNTERS, false},
        {0},
    };
    const rondo_function *function = facts->function;
    bool is_of_file = facts->flags & CALL_HDF5_FILE;
    rule->module = is_of_file ? MOD_H5F : MOD_H5D;
    rule->params.mpiio = number_named(function, "mpiio");
    if (is_of_file)
        find_rule(rule, FILE_RULES, function);
    else if (has_role(function, "open"))
        open_rule(function, rule);
    else if (has_role(function, "read,write") && facts->dataset >= 0 && param_named(function, "dset_id") >= 0)
        transfer_rule(function, rule);
    else
        find_rule(rule, DATASET_RULES, function);
}
