#include "analyze/counters/counters.h"

#include "analyze/counters/rank_counters.h"
#include "format/mount_table.h"

static void scan(struct analysis *analysis, int64_t rank, struct buffer *out, void *data)
{
    struct counters *counters = data;
    count_rank(analysis, counters->modules, counters->rules, rank, out);
}

static void add_to_sum(struct counters *counters, struct record_store *store, const struct record *record)
{
    struct string_entry *word = record->rank == 0 ? string_table_add(&store->sums, record->name)
                                                  : string_table_find(&store->sums, record->name);
    if (word == NULL)
        return;
    struct record *sum = ITEM_OF(word, struct record);
    if (sum->module == NULL)
        *sum = record_of(&counters->analysis->lasting, record->module, word->text, SHARED_RANK);
    record_add(sum, record);
}

static void merge(struct analysis *analysis, int64_t rank, struct input *in, void *data)
{
    (void)rank;
    struct counters *counters = data;
    while (in->at < in->end) {
        struct record_store *store = &counters->stores[read_below(in, MODULES)];
        const uint8_t *start = in->at;
        record_read(in, &store->scratch);
        spill_add(&store->spill, (struct slice){start, (size_t)(in->at - start)});
        store->count++;
        if (!counters->is_per_rank && !analysis->info->is_process_tree)
            add_to_sum(counters, store, &store->scratch);
    }
}

struct counters *counters_collect(struct analysis *analysis, bool is_per_rank)
{
    struct arena *arena = &analysis->lasting;
    struct counters *counters = ARENA_NEW(arena, struct counters, 1);
    *counters =
        (struct counters){analysis, modules_build(arena), counting_rules_build(analysis), .is_per_rank = is_per_rank};
    for (enum module_id id = 0; id < MODULES; id++)
        counters->stores[id] = (struct record_store){0, spill_open(analysis), STRING_TABLE_OF(arena, struct record),
                                                     record_of(arena, &counters->modules[id], "", 0)};
    return analysis_distribute(analysis, &(struct rank_task){scan, merge, counters, false}) ? counters : NULL;
}

struct visitor {
    struct record_store *store;
    uint64_t ranks;
    void (*visit)(const struct record *, void *);
    void *context;
};

/* Visits a stored record, or the sum in its place if the file is shared. A file that one rank opens and the others only
 * look at is not shared. */
static void visit_stored(struct input *in, void *data)
{
    struct visitor *visitor = data;
    struct record *record = &visitor->store->scratch;
    record_read(in, record);
    struct string_entry *word = string_table_find(&visitor->store->sums, record->name);
    const struct record *sum = word == NULL ? NULL : ITEM_OF(word, struct record);
    if (sum == NULL || sum->parts < visitor->ranks || sum->opening_parts % visitor->ranks != 0)
        visitor->visit(record, visitor->context);
    else if (record->rank == 0)
        visitor->visit(sum, visitor->context);
}

void counters_visit(struct counters *counters, enum module_id module, void (*visit)(const struct record *, void *),
                    void *context)
{
    struct visitor visitor = {&counters->stores[module], (uint64_t)counters->analysis->info->ranks, visit, context};
    spill_visit(&visitor.store->spill, visit_stored, &visitor);
}

static void add_to_total(const struct record *record, void *total)
{
    record_add(total, record);
}

struct record counters_total(struct counters *counters, enum module_id module)
{
    struct record total = record_of(&counters->analysis->lasting, &counters->modules[module], "", SHARED_RANK);
    counters_visit(counters, module, add_to_total, &total);
    for (size_t i = 0; i < TIME_COUNTER_COUNT; i++)
        COUNTER(&total, TIME_COUNTERS[i]) = wrapping_sub(COUNTER(&total, TIME_COUNTERS[i]), total.overlaps[i]);
    return total;
}

struct performance_sum {
    struct performance result;
    int64_t rank;
    double seconds, meta_seconds; /* of that rank so far */
};

static void add_to_performance(const struct record *record, void *data)
{
    struct performance_sum *sum = data;
    add_to(&sum->result.bytes, record_bytes(record));
    if (record->rank == SHARED_RANK) {
        sum->result.shared_seconds +=
            (double)wrapping_sub(COUNTER(record, C_SLOWEST_TIME), record->slowest_overlap) / 1e9;
        return;
    }
    if (record->rank != sum->rank)
        *sum = (struct performance_sum){sum->result, .rank = record->rank};
    sum->seconds += (double)wrapping_sub(record_nanoseconds(record), record_overlap(record)) / 1e9;
    sum->meta_seconds += (double)wrapping_sub(COUNTER(record, C_META_TIME), record->overlaps[2]) / 1e9;
    if (sum->seconds > sum->result.slowest_seconds) {
        sum->result.slowest_rank = sum->rank;
        sum->result.slowest_seconds = sum->seconds;
        sum->result.slowest_meta_seconds = sum->meta_seconds;
    }
}

struct performance counters_performance(struct counters *counters, enum module_id module)
{
    struct performance_sum sum = {0};
    counters_visit(counters, module, add_to_performance, &sum);
    struct performance result = sum.result;
    /* The slowest ranks of different files may have run at the same time, so the sums can exceed the run time. */
    double most = longest_possible(counters->analysis->info);
    result.slowest_seconds = fmin(result.slowest_seconds, most);
    result.slowest_meta_seconds = fmin(result.slowest_meta_seconds, most);
    result.shared_seconds = fmin(result.shared_seconds, most);
    result.seconds = fmin(result.slowest_seconds + result.shared_seconds, most);
    result.mib_per_second = result.seconds > 0 ? (double)result.bytes / (1 << 20) / result.seconds : 0;
    return result;
}

rondo_mount counters_mount(const rondo_info *info, const char *path)
{
    size_t index = mount_of(info, path);
    return index < info->mount_count ? info->mounts[index] : (rondo_mount){"UNKNOWN", "UNKNOWN"};
}
