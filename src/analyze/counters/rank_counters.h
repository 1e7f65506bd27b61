/* Computes the Darshan records of one rank. Each function has a counting rule, which says what its calls add to which
 * record. posix.c, stdio.c, mpiio.c, hdf5.c and pnetcdf.c make the rules of their layers from the helpers here. */
#pragma once

#include "analyze/counters/darshan_record.h"
#include "base/command/string_table.h"
#include "model/events/thread_overlap.h"

/* Counts the first 32 different values, as Darshan does. In `entries`, each value is followed by its count. */
struct value_counts {
    int64_t *entries;
    uint32_t count, latest;
};

/* A record, with the state that is needed while its calls are being counted. */
struct live_record {
    struct record record;
    int64_t last_byte[2]; /* of the last read and the last write */
    int direction;        /* of the last access: 0 for none, 1 for a read, 2 for a write */
    struct value_counts sizes, strides;
    struct busy_time busy; /* in a rank with threads */
};

struct rank_counters {
    struct analysis *analysis;
    const struct module *modules;
    const struct overlap *overlap; /* NULL if the rank has one thread */
    struct events *events;
    int64_t rank;
    struct string_table records[MODULES];
    struct buffer name;
    int64_t *block_sizes; /* indexed by mount, with a last item for files on no mount; 0 if unknown */
};

struct counting_rule;
typedef void rule_action(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule);

/* What to do for the calls of one function. */
struct counting_rule {
    rule_action *apply;
    enum module_id module;
    enum counter counter;      /* the counter that each call increments, or COUNTERS for none */
    enum counter time_counter; /* the counter that each call adds its time to */
    int is_write, form;        /* `form` selects among adjacent columns in PnetCDF's modules */
    /* The indexes of the parameters that `apply` reads, or -1. Each module sets only those that it needs. */
    struct {
        int mode, block_size, is_directory, alignment, new_path, count, unit, amode, info, bytes_moved[2], statuses;
        int mpiio, kind, object, dims, chunk, type_size, selection, regular, stride, block, transfer;
    } params;
};

struct named_rule {
    const char *names;
    rule_action *apply;
    enum counter counter;
    bool is_write_time;
};

static inline void set_rule(struct counting_rule *rule, rule_action *apply, enum counter counter)
{
    rule->apply = apply;
    rule->counter = counter;
}

/* Sets the rule if the list names the function. The list ends with a row of zeros. */
void find_rule(struct counting_rule *rule, const struct named_rule *list, const rondo_function *function);

/* These make the rule for a function of their layer. They leave `apply` NULL if Darshan does not count it. */
void posix_rule(const struct facts *facts, struct counting_rule *rule);
void stdio_rule(const struct facts *facts, struct counting_rule *rule);
void mpiio_rule(const struct facts *facts, struct counting_rule *rule);
void hdf5_rule(const struct facts *facts, struct counting_rule *rule);
void pnetcdf_rule(const struct facts *facts, struct counting_rule *rule);
void posix_finish(struct rank_counters *state, struct record *record);
void posix_note_block_size(struct rank_counters *state, const char *path, int64_t size);

/* Returns an array indexed by function. */
const struct counting_rule *counting_rules_build(struct analysis *analysis);
/* Counts a rank's calls, and writes each record to `out`, after the id of its module. */
void count_rank(struct analysis *analysis, const struct module *modules, const struct counting_rule *rules,
                int64_t rank, struct buffer *out);

/* Actions that only add the call and its time. count_close() also sets the close timestamps. */
void count_plain(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule);
void count_close(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule);
struct live_record *rank_dataset_record(struct rank_counters *state, enum module_id module, const rondo_call *call,
                                        const char *dataset);
/* The slow path of value_counts_add(), for a value that differs from the last. */
void value_counts_add_slow(struct rank_counters *state, struct value_counts *counts, const int64_t *value,
                           size_t width);
/* Sets the dimensions and type size of a dataset or variable, from the parameters with these indexes. */
void record_set_shape(struct record *record, const rondo_call *call, int dims, int type_size);

ALWAYS_INLINE int64_t nanoseconds(double seconds)
{
    return seconds > 0 && seconds < 1e9 ? (int64_t)(seconds * 1e9 + 0.5) : 0;
}

ALWAYS_INLINE struct live_record *rank_record(struct rank_counters *state, enum module_id module, const char *name,
                                              size_t hint)
{
    struct string_entry *word = string_table_add_cached(&state->records[module], name, hint);
    struct live_record *live = ITEM_OF(word, struct live_record);
    if (UNLIKELY(live->record.module == NULL))
        live->record = record_of(&state->analysis->arena, &state->modules[module], word->text, state->rank);
    return live;
}

void rank_add_overlap(struct rank_counters *state, struct live_record *live, const rondo_event *event);

/* Adds a call and its time to the record of its file, or of its dataset if the module has those. Returns the record. */
ALWAYS_INLINE struct live_record *rank_add_call(struct rank_counters *state, const rondo_event *event,
                                                const struct counting_rule *rule)
{
    const rondo_call *call = event->call;
    struct live_record *live =
        rule->module == MOD_H5D || rule->module == MOD_NC_VAR
            ? rank_dataset_record(state, rule->module, call, event->dataset ? event->dataset : "")
            : rank_record(state, rule->module, call->file, call->token);
    if (rule->counter != COUNTERS)
        add_to(&COUNTER(&live->record, rule->counter), 1);
    add_to(&COUNTER(&live->record, rule->time_counter), nanoseconds(event->seconds));
    if (UNLIKELY(state->overlap != NULL))
        rank_add_overlap(state, live, event);
    return live;
}

/* Updates a pair of timestamps. The start is made odd, because 0 would mean that there is none. */
ALWAYS_INLINE void record_stamp(struct record *record, const rondo_event *event, enum counter start, enum counter end)
{
    lower_to(&COUNTER(record, start), nanoseconds(event->start) | 1);
    raise_to(&COUNTER(record, end), nanoseconds(event->start + event->seconds));
}

ALWAYS_INLINE bool is_entry(const int64_t *entry, const int64_t *value, size_t width)
{
    return entry[0] == value[0] && (width == 1 || memcmp(entry, value, width * sizeof *value) == 0);
}

ALWAYS_INLINE void value_counts_add(struct rank_counters *state, struct value_counts *counts, const int64_t *value,
                                    size_t width)
{
    if (LIKELY(counts->count > 0 && is_entry(counts->entries + counts->latest * (width + 1), value, width)))
        counts->entries[counts->latest * (width + 1) + width]++;
    else
        value_counts_add_slow(state, counts, value, width);
}

static inline size_t bin_of(int64_t size)
{
    enum { K = 1024, M = K * K };
    static const int EDGES[SIZE_BINS - 1] = {100, K, 10 * K, 100 * K, M, 4 * M, 10 * M, 100 * M, K * M};
    size_t bin = 0;
    while (bin < COUNT_OF(EDGES) && size > EDGES[bin])
        bin++;
    return bin;
}

/* Adds a read or write. `access` holds the size, and then the lengths and strides if the module has them. */
ALWAYS_INLINE void rank_add_access(struct rank_counters *state, struct live_record *live, const rondo_event *event,
                                   int is_write, const int64_t *access)
{
    struct record *record = &live->record;
    add_to(&COUNTER(record, C_BYTES + is_write), access[0]);
    record_stamp(record, event, C_ACCESS_START + is_write, C_ACCESS_END + is_write);
    if (record->module->access_width == 0)
        return;
    COUNTER(record, C_SWITCHES) += live->direction == 2 - is_write;
    live->direction = 1 + is_write;
    (&COUNTER(record, C_SIZES + is_write))[bin_of(access[0])]++;
    if (record->module->access_width == 1)
        value_counts_add(state, &live->sizes, access, 1);
    else
        value_counts_add_slow(state, &live->sizes, access, record->module->access_width);
    int64_t longest = nanoseconds(rondo_cursor_longest(state->events->cursor));
    if (longest > COUNTER(record, C_LONGEST + is_write)) {
        COUNTER(record, C_LONGEST + is_write) = longest;
        COUNTER(record, C_LONGEST_SIZE + is_write) = access[0];
    }
}

static inline void record_note_last_byte(struct record *record, const rondo_call *call, int is_write)
{
    if (call->offset >= 0)
        raise_to(&COUNTER(record, C_MAX_BYTE + is_write), wrapping_add(call->offset, call->bytes - 1));
}
