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

static void count_open(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule)
{
    struct live_record *live = rank_add_call(state, event, rule);
    struct record *record = &live->record;
    int64_t mode = value_or(event->call, rule->params.mode, 0);
    int64_t block_size = value_or(event->call, rule->params.block_size, 0);
    record_stamp(record, event, C_OPEN_START, C_OPEN_END);
    live->last_byte[0] = live->last_byte[1] = 0;
    if (mode != 0)
        COUNTER(record, C_MODE) = mode;
    if (block_size > 0 && block_size != COUNTER(record, C_FILE_ALIGNMENT)) {
        COUNTER(record, C_FILE_ALIGNMENT) = block_size;
        posix_note_block_size(state, record->name, block_size);
    }
}

static void count_dup(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule)
{
    struct record *record = &rank_add_call(state, event, rule)->record;
    COUNTER(record, C_OPENS)++;
    record_stamp(record, event, C_OPEN_START, C_OPEN_END);
}

/* fileno() is not traced, but it is the only source of a descriptor for a file that only stdio has opened. */
ALWAYS_INLINE struct live_record *count_use(struct rank_counters *state, const rondo_event *event,
                                            const struct counting_rule *rule)
{
    struct live_record *live = rank_add_call(state, event, rule);
    struct record *record = &live->record;
    if (UNLIKELY(COUNTER(record, C_FILE_ALIGNMENT) == 0)) {
        posix_finish(state, record);
        if (COUNTER(record, C_OPENS) == 0 && string_table_find(&state->records[MOD_STDIO], record->name) != NULL)
            COUNTER(record, C_OPENS) = COUNTER(record, C_FILENOS) = 1;
    }
    return live;
}

static void count_other(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule)
{
    count_use(state, event, rule);
}

static void count_transfer(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule)
{
    struct live_record *live = count_use(state, event, rule);
    struct record *record = &live->record;
    int64_t bytes = (int64_t)event->bytes, offset = event->call->offset, *last = &live->last_byte[rule->is_write];
    int64_t alignment = value_or(event->call, rule->params.alignment, 0), block = COUNTER(record, C_FILE_ALIGNMENT);
    rank_add_access(state, live, event, rule->is_write, &bytes);
    COUNTER(record, C_MEMORY_MISALIGNED) += alignment > 0 && alignment < MEMORY_ALIGNMENT;
    if (offset < 0)
        return;
    int64_t gap = wrapping_sub(offset - 1, *last), stride = gap > 0 && *last != 0 ? gap : 0;
    COUNTER(record, C_SEQUENTIAL + rule->is_write) += gap >= 0;
    COUNTER(record, C_CONSECUTIVE + rule->is_write) += gap == 0;
    COUNTER(record, C_FILE_MISALIGNED) +=
        block > 0 && (block & (block - 1) ? offset % block : offset & (block - 1)) != 0;
    value_counts_add(state, &live->strides, &stride, 1);
    record_note_last_byte(record, event->call, rule->is_write);
    *last = wrapping_add(offset, bytes - 1);
}

static void count_stat(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule)
{
    if (value_or(event->call, rule->params.is_directory, 0) <= 0)
        rank_add_call(state, event, rule);
}

/* As in Darshan, a rename counts only if the file has a record already, which leaves out directories. */
static void count_rename(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule)
{
    if (event->call->file == NULL || string_table_find(&state->records[MOD_POSIX], event->call->file) == NULL)
        return;
    const char *target = text_of(event->call, rule->params.new_path);
    uint64_t source = record_id(rank_add_call(state, event, rule)->record.name);
    if (target == NULL)
        return;
    struct record *record = &rank_record(state, MOD_POSIX, target, 0)->record;
    COUNTER(record, C_RENAME_TARGETS)++;
    if (COUNTER(record, C_RENAMED_FROM) == 0)
        COUNTER(record, C_RENAMED_FROM) = (int64_t)source;
}

void posix_rule(const struct facts *facts, struct counting_rule *rule)
{
    static const struct named_rule RULES[] = {
        {"open,openat,creat,mkstemp,mkostemp", count_open, C_OPENS, false},
        {"close", count_close, COUNTERS, false},
        {"lseek", count_other, C_SEEKS, false},
        {"mmap", count_other, C_MAPS, false},
        {"fsync", count_other, C_SYNCS, true},
        {"fdatasync", count_other, C_DATA_SYNCS, true},
        {"stat,lstat,fstat,fstatat,statx", count_stat, C_STATS, false},
        {"rename,renameat,renameat2", count_rename, C_RENAME_SOURCES, false},
        {0},
    };
    const rondo_function *function = facts->function;
    rule->module = MOD_POSIX;
    rule->params.mode = number_named(function, "mode");
    rule->params.block_size = number_named(function, "block_size");
    rule->params.is_directory = number_named(function, "is_directory");
    rule->params.alignment = number_named(function, "alignment");
    rule->params.new_path = param_named(function, "newpath");
    if (facts->classes & (RONDO_READ | RONDO_WRITE))
        set_rule(rule, count_transfer, C_ACCESSES + rule->is_write);
    else if (has_role(function, "dup"))
        set_rule(rule, count_dup, C_DUPS);
    else
        find_rule(rule, RULES, function);
}
