/* Computes the Darshan records of one rank. Each function has a counting rule, which says what its calls add to which
 * record. posix.c, stdio.c, mpiio.c, hdf5.c and pnetcdf.c make the rules of their layers from the helpers here.
 *
 * This is a pass of model/visit/visitor.h, so a rule has two halves: `follow` for what depends on the order of the
 * calls, and `apply` to add them up. */
#pragma once

#include "analyze/counters/darshan_record.h"
#include "base/command/string_table.h"
#include "model/events/communicators.h"
#include "model/events/hdf5_final_names.h"
#include "model/events/thread_overlap.h"

/* Counts the first 32 different values, as Darshan does. In `entries`, each value is followed by its count. */
struct value_counts {
    int64_t *entries;
    uint32_t count, latest;
};

struct counting_rule;

/* A record, with the state that is needed while its calls are being counted. */
struct live_record {
    struct record record; /* it has only a name until calls are added */
    int64_t last_byte[2]; /* of the last read and the last write */
    uint64_t logged;      /* for visit_watch() on those */
    int direction;        /* of the last access: 0 for none, 1 for a read, 2 for a write */
    struct value_counts sizes, strides;
    struct busy_time busy; /* in a rank with threads */
};

struct rank_counters {
    struct analysis *analysis;
    const struct module *modules;
    const struct counting_rule *rules;
    const struct overlap *overlap; /* NULL if the rank has one thread */
    struct comms comms;
    struct final_names *final_names;
    struct string_table records[MODULES];
    struct buffer name;
    int64_t *block_sizes; /* indexed by mount, with a last item for files on no mount; 0 if unknown */
};

/* The notes of a call. Its `found` is its record. */
enum { NOTE_SWITCHES, NOTE_ORDER, NOTE_STRIDE, NOTE_OTHER };

/* Returns the record that a call counts in, or NULL if it is not counted. */
typedef struct live_record *rule_follower(struct rank_counters *state, struct visit *visit, struct like_calls *calls,
                                          const struct counting_rule *rule);
/* Adds to the record what the rule's `counter` and `time_counter` do not cover. */
typedef void rule_action(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                         const struct counting_rule *rule);

/* What to do for the calls of one function. */
struct counting_rule {
    rule_follower *follow; /* NULL if they are not counted */
    rule_action *apply;    /* may be NULL */
    enum module_id module;
    enum counter counter;      /* the counter that each call increments, or COUNTERS for none */
    enum counter time_counter; /* the counter that each call adds its time to */
    int is_write, form;        /* `form` selects among adjacent columns in PnetCDF's modules */
    /* The indexes of the parameters that the rule reads, or -1. Every member must be an int. */
    struct {
        int mode, block_size, is_directory, alignment, new_path, count, unit, amode, info, bytes_moved[2], statuses;
        int offset, comm, mpiio, kind, object, dims, chunk, type_size, selection, regular, stride, block, transfer;
    } params;
};

struct named_rule {
    const char *names;
    rule_follower *follow;
    rule_action *apply;
    enum counter counter;
    bool is_write_time;
};

static inline void set_rule(struct counting_rule *rule, rule_follower *follow, rule_action *apply, enum counter counter)
{
    rule->follow = follow;
    rule->apply = apply;
    rule->counter = counter;
}

/* Sets the rule if the list names the function. The list ends with a row of zeros. */
void find_rule(struct counting_rule *rule, const struct named_rule *list, const rondo_function *function);

/* These make the rule for a function of their layer. They leave `follow` NULL if Darshan does not count it. */
void posix_rule(const struct facts *facts, struct counting_rule *rule);
void stdio_rule(const struct facts *facts, struct counting_rule *rule);
void mpiio_rule(const struct facts *facts, struct counting_rule *rule);
void hdf5_rule(const struct facts *facts, struct counting_rule *rule);
void pnetcdf_rule(const struct facts *facts, struct counting_rule *rule);
void posix_finish(struct rank_counters *state, struct record *record);
void posix_note_block_size(struct rank_counters *state, const char *path, int64_t size);

/* Returns the rules of a trace, indexed by function. */
const struct counting_rule *counting_rules(struct analysis *analysis);
/* Returns the pass that counts calls, without its `end`. `state` is its context, and needs only its first two members.
 */
struct pass counting_pass(struct rank_counters *state);
/* Writes each record of the latest ranks to `out`, after the id of its module. */
void rank_write_records(struct rank_counters *state, struct like_ranks ranks, struct buffer *out);

/* Finds or adds the record of a call's file, or of its dataset if the module has those. follow_access() also notes a
 * change of direction, and follow_close() adds no record for a file. */
rule_follower follow_plain, follow_access, follow_close;
rule_action count_close;
/* These two find or add a record. */
struct live_record *rank_record(struct rank_counters *state, enum module_id module, const char *name, size_t hint);
struct live_record *rank_dataset_record(struct rank_counters *state, enum module_id module, const rondo_call *call,
                                        int name_param);
/* Makes a record ready to be added to. */
struct record *rank_record_begin(struct rank_counters *state, enum module_id module, struct live_record *live);
/* Forgets where the last accesses to a file ended. */
void live_record_rewind(struct visit *visit, struct live_record *live);
/* The slow path of value_counts_find(), for a value that differs from the last. */
int64_t *value_counts_search(struct rank_counters *state, struct value_counts *counts, const int64_t *value,
                             size_t width);
/* Sets the dimensions and type size of a dataset or variable, from the parameters with these indexes. */
void record_set_shape(struct record *record, const rondo_call *call, int dims, int type_size);

/* Whether a call counts, if its function has a rule. */
ALWAYS_INLINE bool is_counted_call(struct analysis *analysis, const rondo_call *call)
{
    return !call->failed && call->file != NULL && analysis_admits(analysis, call);
}

/* MPI-IO counts the bytes that were requested, even if the file ends before them. */
static inline int64_t mpiio_requested_bytes(const rondo_call *call, const struct counting_rule *rule)
{
    return wrapping_mul(value_or(call, rule->params.count, 0), (uint64_t)value_or(call, rule->params.unit, 0));
}

ALWAYS_INLINE int64_t nanoseconds(double seconds)
{
    return seconds > 0 && seconds < 1e9 ? (int64_t)(seconds * 1e9 + 0.5) : 0;
}

/* Adds `each` for every call on one rank and file. */
ALWAYS_INLINE void count_calls(int64_t *counter, const struct like_calls *calls, int64_t each)
{
    add_to(counter, wrapping_mul(each, LIKELY(calls->files == 1) ? calls->count : calls->count / calls->files));
}

/* Updates a pair of timestamps. The start is made odd, because 0 would mean that there is none. */
ALWAYS_INLINE void record_stamp(struct record *record, const struct like_calls *calls, enum counter start,
                                enum counter end)
{
    lower_to(&COUNTER(record, start), nanoseconds(calls->start) | 1);
    raise_to(&COUNTER(record, end), nanoseconds(like_calls_end(calls)));
}

ALWAYS_INLINE bool is_entry(const int64_t *entry, const int64_t *value, size_t width)
{
    return entry[0] == value[0] && (width == 1 || memcmp(entry, value, width * sizeof *value) == 0);
}

/* Returns a value's count, which starts as 0, or NULL if the value came too late to be counted. */
ALWAYS_INLINE int64_t *value_counts_find(struct rank_counters *state, struct value_counts *counts, const int64_t *value,
                                         size_t width)
{
    if (LIKELY(counts->count > 0 && is_entry(counts->entries + counts->latest * (width + 1), value, width)))
        return &counts->entries[counts->latest * (width + 1) + width];
    return value_counts_search(state, counts, value, width);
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

/* Adds reads or writes. `access` holds the size, and then the lengths and strides if the module has them. */
ALWAYS_INLINE void rank_add_access(struct rank_counters *state, struct live_record *live,
                                   const struct like_calls *calls, int is_write, const int64_t *access)
{
    struct record *record = &live->record;
    count_calls(&COUNTER(record, C_BYTES + is_write), calls, access[0]);
    record_stamp(record, calls, C_ACCESS_START + is_write, C_ACCESS_END + is_write);
    if (record->module->access_width == 0)
        return;
    count_calls(&COUNTER(record, C_SWITCHES), calls, calls->notes[NOTE_SWITCHES]);
    count_calls(&COUNTER(record, C_SIZES + is_write) + bin_of(access[0]), calls, 1);
    int64_t *of_size = value_counts_find(state, &live->sizes, access, record->module->access_width);
    if (of_size != NULL)
        count_calls(of_size, calls, 1);
    int64_t longest = nanoseconds(calls->longest);
    if (longest > COUNTER(record, C_LONGEST + is_write)) {
        COUNTER(record, C_LONGEST + is_write) = longest;
        COUNTER(record, C_LONGEST_SIZE + is_write) = access[0];
    }
}

static inline void record_note_last_byte(struct record *record, const struct like_calls *calls, int is_write)
{
    int64_t least, greatest;
    like_calls_offsets(calls, &least, &greatest);
    if (calls->call->offset >= 0)
        raise_to(&COUNTER(record, C_MAX_BYTE + is_write), wrapping_add(greatest, calls->call->bytes - 1));
}
