/* The H5F and H5D modules. */
#include "analyze/counters/rank_counters.h"
#include "format/constants_libraries.h"

/* The stored values of HDF5's constants, without its headers. */
#define AS_PLACE(name) PLACE_OF_##name,
enum { H5KIND_CONSTANTS(AS_PLACE) };
enum { H5SELECTION_CONSTANTS(AS_PLACE) };
enum { H5TRANSFER_CONSTANTS(AS_PLACE) };
#define CODE_OF(name) (-1 - PLACE_OF_##name)

enum { MPIIO, KIND = 0, OBJECT, DIMS, CHUNK, TYPE_SIZE, SELECTION = 0, REGULAR, STRIDE, COUNT, BLOCK, TRANSFER };
enum { REGULAR_SELECTS, IRREGULAR_SELECTS, POINT_SELECTS };

static void count_file_open(struct tally *tally, const rondo_event *event, const struct rule *rule)
{
    struct record *record = &tally_call(tally, event, rule)->record;
    COUNTER(record, C_USES_MPIIO) |= value_or(event->call, rule->params[MPIIO], 0) > 0;
    tally_stamp(record, event, C_OPEN_START, C_OPEN_END);
}

static void count_dataset_open(struct tally *tally, const rondo_event *event, const struct rule *rule)
{
    const rondo_call *call = event->call;
    if (value_or(call, rule->params[KIND], 0) != CODE_OF(H5I_DATASET))
        return;
    rondo_event named = *event;
    if (named.dataset == NULL)
        named.dataset =
            final_name_of(tally->events->handles->final_names, call->file, text_of(call, rule->params[OBJECT]));
    struct record *record = &tally_call(tally, &named, rule)->record;
    size_t rank = length_of(call, rule->params[CHUNK]);
    tally_stamp(record, event, C_OPEN_START, C_OPEN_END);
    tally_shape(record, call, rule->params[DIMS], rule->params[TYPE_SIZE]);
    for (size_t i = 0; i < smaller(rank, SHOWN_DIMENSIONS); i++)
        (&COUNTER(record, C_CHUNK))[i] = call->args[rule->params[CHUNK]].items[rank - 1 - i];
    COUNTER(record, C_USES_DEPRECATED) |= is_among(call->function->name, "H5Dcreate1,H5Dopen1");
}

/* Darshan shows the first dimension as the fifth. */
static void describe_slab(const rondo_call *call, const struct rule *rule, int64_t *access)
{
    size_t rank = smaller(smaller(length_of(call, rule->params[COUNT]), length_of(call, rule->params[BLOCK])),
                          smaller(length_of(call, rule->params[STRIDE]), SHOWN_DIMENSIONS));
    for (size_t i = 0; i < rank; i++) {
        access[SHOWN_DIMENSIONS - i] =
            wrapping_mul(call->args[rule->params[COUNT]].items[i], (uint64_t)call->args[rule->params[BLOCK]].items[i]);
        access[WIDEST_ACCESS - 1 - i] = call->args[rule->params[STRIDE]].items[i];
    }
}

static void count_transfer(struct tally *tally, const rondo_event *event, const struct rule *rule)
{
    const rondo_call *call = event->call;
    struct account *account = tally_call(tally, event, rule);
    int64_t access[WIDEST_ACCESS] = {(int64_t)event->bytes}, *selects = &COUNTER(&account->record, C_SELECTIONS);
    int64_t selection = value_or(call, rule->params[SELECTION], CODE_OF(H5S_SEL_ALL));
    bool is_slab = selection == CODE_OF(H5S_SEL_HYPERSLABS), is_regular = value_or(call, rule->params[REGULAR], 0) > 0;
    selects[REGULAR_SELECTS] += selection == CODE_OF(H5S_SEL_ALL) || (is_slab && is_regular);
    selects[IRREGULAR_SELECTS] += is_slab && !is_regular;
    selects[POINT_SELECTS] += selection == CODE_OF(H5S_SEL_POINTS);
    if (is_slab && is_regular)
        describe_slab(call, rule, access);
    COUNTER(&account->record, C_USES_MPIIO) |=
        value_or(call, rule->params[TRANSFER], 0) == CODE_OF(H5FD_MPIO_COLLECTIVE);
    tally_access(tally, account, event, rule->is_write, access);
}

static void transfer_rule(const rondo_function *function, struct rule *rule)
{
    set_rule(rule, count_transfer, C_ACCESSES + rule->is_write);
    rule->params[SELECTION] = number_named(function, "selection");
    rule->params[REGULAR] = number_named(function, "regular");
    rule->params[STRIDE] = array_named(function, "stride");
    rule->params[COUNT] = array_named(function, "count");
    rule->params[BLOCK] = array_named(function, "block");
    rule->params[TRANSFER] = number_named(function, "transfer");
}

static void open_rule(const rondo_function *function, struct rule *rule)
{
    set_rule(rule, count_dataset_open, C_OPENS);
    rule->params[KIND] = number_named(function, "kind");
    rule->params[OBJECT] = param_named(function, "object");
    rule->params[DIMS] = array_named(function, "dims");
    rule->params[CHUNK] = array_named(function, "chunk");
    rule->params[TYPE_SIZE] = number_named(function, "type_size");
}

void hdf5_rule(const struct facts *facts, struct rule *rule)
{
    static const struct named_rule FILE_RULES[] = {
        {"H5Fcreate,H5Fcreate_async,H5Fopen,H5Fopen_async", count_file_open, C_OPENS, false},
        {"H5Fflush,H5Fflush_async", tally_plain, C_SYNCS, false},
        {"H5Fclose,H5Fclose_async", tally_close, COUNTERS, false},
        {0},
    };
    static const struct named_rule DATASET_RULES[] = {
        {"H5Dflush", tally_plain, C_SYNCS, false},
        {"H5Dclose,H5Dclose_async", tally_close, COUNTERS, false},
        {0},
    };
    const rondo_function *function = facts->function;
    bool is_of_file = facts->flags & CALL_HDF5_FILE;
    rule->module = is_of_file ? MOD_H5F : MOD_H5D;
    rule->params[MPIIO] = number_named(function, "mpiio");
    if (is_of_file)
        find_rule(rule, FILE_RULES, function);
    else if (has_role(function, "open"))
        open_rule(function, rule);
    else if (has_role(function, "read,write") && facts->dataset >= 0 && param_named(function, "dset_id") >= 0)
        transfer_rule(function, rule);
    else
        find_rule(rule, DATASET_RULES, function);
}
