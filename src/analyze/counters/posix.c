/* Counts calls for the POSIX module. */
#include "analyze/counters/rank_counters.h"
#include "format/mount_table.h"

enum { MEMORY_ALIGNMENT = 8 };

static int64_t *block_size_of(struct rank_counters *state, const char *path)
{
    return &state->block_sizes[mount_of(state->analysis->info, path)];
}

void posix_note_block_size(struct rank_counters *state, const char *path, int64_t size)
{
    if (size > 0)
        *block_size_of(state, path) = size;
}

/* Sets the alignments. A file that the rank did not open gets the block size of the others on its file system. */
void posix_finish(struct rank_counters *state, struct record *record)
{
    COUNTER(record, C_MEMORY_ALIGNMENT) = MEMORY_ALIGNMENT;
    if (COUNTER(record, C_FILE_ALIGNMENT) > 0)
        return;
    int64_t size = *block_size_of(state, record->name);
    COUNTER(record, C_FILE_ALIGNMENT) = size > 0 ? size : -1;
}

static struct live_record *follow_open(struct rank_counters *state, struct visit *visit, struct like_calls *calls,
                                       const struct counting_rule *rule)
{
    struct live_record *live = follow_plain(state, visit, calls, rule);
    live_record_rewind(visit, live);
    return live;
}

static void count_open(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                       const struct counting_rule *rule)
{
    struct record *record = &live->record;
    int64_t mode = value_or(calls->call, rule->params.mode, 0);
    int64_t block_size = value_or(calls->call, rule->params.block_size, 0);
    record_stamp(record, calls, C_OPEN_START, C_OPEN_END);
    if (mode != 0)
        COUNTER(record, C_MODE) = mode;
    if (block_size > 0 && block_size != COUNTER(record, C_FILE_ALIGNMENT)) {
        COUNTER(record, C_FILE_ALIGNMENT) = block_size;
        posix_note_block_size(state, record->name, block_size);
    }
}

static void count_dup(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                      const struct counting_rule *rule)
{
    (void)state, (void)rule;
    struct record *record = &live->record;
    count_calls(&COUNTER(record, C_OPENS), calls, 1);
    record_stamp(record, calls, C_OPEN_START, C_OPEN_END);
}

/* fileno() is not traced, but it is the only source of a descriptor for a file that only stdio has opened. */
static void count_use(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                      const struct counting_rule *rule)
{
    (void)calls, (void)rule;
    struct record *record = &live->record;
    if (LIKELY(COUNTER(record, C_FILE_ALIGNMENT) != 0))
        return;
    posix_finish(state, record);
    struct string_entry *stream = string_table_find(&state->records[MOD_STDIO], record->name);
    if (COUNTER(record, C_OPENS) == 0 && stream != NULL && ITEM_OF(stream, struct live_record)->record.module != NULL)
        COUNTER(record, C_OPENS) = COUNTER(record, C_FILENOS) = 1;
}

/* Notes whether a transfer begins before, at or after the end of the last, and its stride if that is counted. */
static struct live_record *follow_transfer(struct rank_counters *state, struct visit *visit, struct like_calls *calls,
                                           const struct counting_rule *rule)
{
    struct live_record *live = follow_access(state, visit, calls, rule);
    int64_t offset = calls->call->offset, *last = &live->last_byte[rule->is_write], stride = 0;
    if (offset < 0)
        return live;
    visit_watch(visit, &live->logged, live->last_byte, COUNT_OF(live->last_byte));
    calls->notes[NOTE_ORDER] = visit_compare(visit, offset - 1, *last);
    if (calls->notes[NOTE_ORDER] > 0 && visit_compare(visit, *last, 0) != 0)
        stride = wrapping_sub(offset - 1, *last);
    bool is_counted = value_counts_find(state, &live->strides, &stride, 1) != NULL;
    for (size_t i = 0; !is_counted && visit_is_comparing(visit) && i < live->strides.count; i++)
        visit_compare(visit, stride, live->strides.entries[2 * i]);
    calls->notes[NOTE_STRIDE] = is_counted ? stride : -1;
    *last = wrapping_add(offset, (int64_t)calls->bytes - 1);
    return live;
}

static void count_transfer(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                           const struct counting_rule *rule)
{
    count_use(state, live, calls, rule);
    struct record *record = &live->record;
    int64_t bytes = (int64_t)calls->bytes, order = calls->notes[NOTE_ORDER];
    int64_t alignment = value_or(calls->call, rule->params.alignment, 0), block = COUNTER(record, C_FILE_ALIGNMENT);
    rank_add_access(state, live, calls, rule->is_write, &bytes);
    count_calls(&COUNTER(record, C_MEMORY_MISALIGNED), calls, alignment > 0 && alignment < MEMORY_ALIGNMENT);
    if (calls->call->offset < 0)
        return;
    count_calls(&COUNTER(record, C_SEQUENTIAL + rule->is_write), calls, order >= 0);
    count_calls(&COUNTER(record, C_CONSECUTIVE + rule->is_write), calls, order == 0);
    if (block > 0)
        add_to(&COUNTER(record, C_FILE_MISALIGNED),
               (int64_t)(like_calls_total(calls) - like_calls_aligned(calls, block)));
    if (calls->notes[NOTE_STRIDE] != -1)
        count_calls(value_counts_find(state, &live->strides, &calls->notes[NOTE_STRIDE], 1), calls, 1);
    record_note_last_byte(record, calls, rule->is_write);
}

static struct live_record *follow_stat(struct rank_counters *state, struct visit *visit, struct like_calls *calls,
                                       const struct counting_rule *rule)
{
    return value_or(calls->call, rule->params.is_directory, 0) > 0 ? NULL : follow_plain(state, visit, calls, rule);
}

/* As in Darshan, a rename counts only if the file has a record already, which leaves out directories. */
static struct live_record *follow_rename(struct rank_counters *state, struct visit *visit, struct like_calls *calls,
                                         const struct counting_rule *rule)
{
    if (string_table_find(&state->records[MOD_POSIX], calls->call->file) == NULL)
        return NULL;
    const char *target = text_of(calls->call, rule->params.new_path);
    if (target != NULL)
        rank_record(state, MOD_POSIX, target, 0);
    return follow_plain(state, visit, calls, rule);
}

static void count_rename(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                         const struct counting_rule *rule)
{
    const char *target = text_of(calls->call, rule->params.new_path);
    if (target == NULL)
        return;
    struct record *record = rank_record_begin(state, MOD_POSIX, rank_record(state, MOD_POSIX, target, 0));
    add_to(&COUNTER(record, C_RENAME_TARGETS), (int64_t)calls->count);
    if (COUNTER(record, C_RENAMED_FROM) == 0)
        COUNTER(record, C_RENAMED_FROM) = (int64_t)record_id(live->record.name);
}

void posix_rule(const struct facts *facts, struct counting_rule *rule)
{
    static const struct named_rule RULES[] = {
        {"open,openat,creat,mkstemp,mkostemp", follow_open, count_open, C_OPENS, false},
        {"close", follow_close, count_close, COUNTERS, false},
        {"lseek", follow_plain, count_use, C_SEEKS, false},
        {"mmap", follow_plain, count_use, C_MAPS, false},
        {"fsync", follow_plain, count_use, C_SYNCS, true},
        {"fdatasync", follow_plain, count_use, C_DATA_SYNCS, true},
        {"stat,lstat,fstat,fstatat,statx", follow_stat, NULL, C_STATS, false},
        {"rename,renameat,renameat2", follow_rename, count_rename, C_RENAME_SOURCES, false},
        {0},
    };
    const rondo_function *function = facts->function;
    rule->module = MOD_POSIX;
    rule->params.mode = number_named(function, "mode");
    rule->params.block_size = number_named(function, "block_size");
    rule->params.is_directory = number_named(function, "is_directory");
    rule->params.alignment = number_named(function, "alignment");
    rule->params.offset = facts->offset;
    rule->params.new_path = param_named(function, "newpath");
    if (facts->classes & (RONDO_READ | RONDO_WRITE))
        set_rule(rule, follow_transfer, count_transfer, C_ACCESSES + rule->is_write);
    else if (has_role(function, "dup"))
        set_rule(rule, follow_plain, count_dup, C_DUPS);
    else
        find_rule(rule, RULES, function);
}
