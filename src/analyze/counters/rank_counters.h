/* Counts the calls of one rank. Each layer has a file that says what its functions add to which record. */
#pragma once

#include "analyze/counters/record.h"
#include "base/command/string_table.h"
#include "model/events/thread_overlap.h"

/* The first 32 different values, as in Darshan, each followed by its count. */
struct commons {
    int64_t *entries;
    uint32_t count, latest;
};

struct account {
    struct record record;
    int64_t last_byte[2]; /* read and written */
    int direction;        /* of the last access, plus 1 */
    struct commons sizes, strides;
    struct busy_time busy; /* in a rank with threads */
};

struct tally {
    struct analysis *analysis;
    const struct module *modules;
    const struct overlap *overlap; /* NULL if the rank has one thread */
    struct events *events;
    int64_t rank;
    struct string_table accounts[MODULES];
    struct buffer name;
    int64_t *block_sizes; /* by mount, and last for files on none; 0 if unknown */
};

struct rule;
typedef void rule_action(struct tally *tally, const rondo_event *event, const struct rule *rule);

/* What to do for the calls of one function. */
struct rule {
    rule_action *apply;
    enum module_id module;
    enum counter counter; /* that a call adds 1 to, or COUNTERS */
    enum counter clock;   /* that it adds its time to */
    int is_write, form;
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

static inline void set_rule(struct rule *rule, rule_action *apply, enum counter counter)
{
    rule->apply = apply;
    rule->counter = counter;
}

/* Sets the rule if the function is in the list, which ends with zeros. */
void find_rule(struct rule *rule, const struct named_rule *list, const rondo_function *function);

/* These leave `apply` NULL for a function that has no counter. */
void posix_rule(const struct facts *facts, struct rule *rule);
void stdio_rule(const struct facts *facts, struct rule *rule);
void mpiio_rule(const struct facts *facts, struct rule *rule);
void hdf5_rule(const struct facts *facts, struct rule *rule);
void pnetcdf_rule(const struct facts *facts, struct rule *rule);
void posix_finish(struct tally *tally, struct record *record);
void posix_note_block_size(struct tally *tally, const char *path, int64_t size);

/* By function. */
const struct rule *tally_rules(struct analysis *analysis);
/* Writes each record after its module's number. */
void tally_rank(struct analysis *analysis, const struct module *modules, const struct rule *rules, int64_t rank,
                struct buffer *out);

/* These are whole rules too. The second also stamps the close. */
void tally_plain(struct tally *tally, const rondo_event *event, const struct rule *rule);
void tally_close(struct tally *tally, const rondo_event *event, const struct rule *rule);
struct account *tally_dataset(struct tally *tally, enum module_id module, const rondo_call *call, const char *dataset);
/* For a value that is not the last one again. */
void tally_new_common(struct tally *tally, struct commons *commons, const int64_t *value, size_t width);
/* The dimensions and type size of a dataset or variable. */
void tally_shape(struct record *record, const rondo_call *call, int dims, int type_size);

ALWAYS_INLINE int64_t nanoseconds(double seconds)
{
    return seconds > 0 && seconds < 1e9 ? (int64_t)(seconds * 1e9 + 0.5) : 0;
}

ALWAYS_INLINE struct account *tally_account(struct tally *tally, enum module_id module, const char *name, size_t hint)
{
    struct word *word = string_table_recall(&tally->accounts[module], name, hint);
    struct account *account = ITEM_OF(word, struct account);
    if (UNLIKELY(account->record.module == NULL))
        account->record = record_of(&tally->analysis->arena, &tally->modules[module], word->text, tally->rank);
    return account;
}

void tally_overlap(struct tally *tally, struct account *account, const rondo_event *event);

/* Adds a call and its time to the record of its file, or of its dataset if the module has those. */
ALWAYS_INLINE struct account *tally_call(struct tally *tally, const rondo_event *event, const struct rule *rule)
{
    const rondo_call *call = event->call;
    struct account *account = rule->module == MOD_H5D || rule->module == MOD_NC_VAR
                                  ? tally_dataset(tally, rule->module, call, event->dataset ? event->dataset : "")
                                  : tally_account(tally, rule->module, call->file, call->token);
    if (rule->counter != COUNTERS)
        add_to(&COUNTER(&account->record, rule->counter), 1);
    add_to(&COUNTER(&account->record, rule->clock), nanoseconds(event->seconds));
    if (UNLIKELY(tally->overlap != NULL))
        tally_overlap(tally, account, event);
    return account;
}

ALWAYS_INLINE void tally_stamp(struct record *record, const rondo_event *event, enum counter start, enum counter end)
{
    lower_to(&COUNTER(record, start), nanoseconds(event->start) | 1);
    raise_to(&COUNTER(record, end), nanoseconds(event->start + event->seconds));
}

ALWAYS_INLINE bool is_entry(const int64_t *entry, const int64_t *value, size_t width)
{
    return entry[0] == value[0] && (width == 1 || memcmp(entry, value, width * sizeof *value) == 0);
}

ALWAYS_INLINE void tally_common(struct tally *tally, struct commons *commons, const int64_t *value, size_t width)
{
    if (LIKELY(commons->count > 0 && is_entry(commons->entries + commons->latest * (width + 1), value, width)))
        commons->entries[commons->latest * (width + 1) + width]++;
    else
        tally_new_common(tally, commons, value, width);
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

/* `access` is the size, and then lengths and strides if the module has them. */
ALWAYS_INLINE void tally_access(struct tally *tally, struct account *account, const rondo_event *event, int is_write,
                                const int64_t *access)
{
    struct record *record = &account->record;
    add_to(&COUNTER(record, C_BYTES + is_write), access[0]);
    tally_stamp(record, event, C_ACCESS_START + is_write, C_ACCESS_END + is_write);
    if (record->module->access_width == 0)
        return;
    COUNTER(record, C_SWITCHES) += account->direction == 2 - is_write;
    account->direction = 1 + is_write;
    (&COUNTER(record, C_SIZES + is_write))[bin_of(access[0])]++;
    if (record->module->access_width == 1)
        tally_common(tally, &account->sizes, access, 1);
    else
        tally_new_common(tally, &account->sizes, access, record->module->access_width);
    int64_t longest = nanoseconds(rondo_cursor_longest(tally->events->cursor));
    if (longest > COUNTER(record, C_LONGEST + is_write)) {
        COUNTER(record, C_LONGEST + is_write) = longest;
        COUNTER(record, C_LONGEST_SIZE + is_write) = access[0];
    }
}

static inline void tally_last_byte(struct record *record, const rondo_call *call, int is_write)
{
    if (call->offset >= 0)
        raise_to(&COUNTER(record, C_MAX_BYTE + is_write), wrapping_add(call->offset, call->bytes - 1));
}
