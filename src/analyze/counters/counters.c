#include "analyze/counters/counters.h"

#include "analyze/counters/rank_counters.h"
#include "format/mount_table.h"

struct collector {
    struct rank_counters state; /* must be first: it is the context of the pass */
    struct counters *counters;
    struct pass pass;
    struct buffer *out; /* under analysis_distribute() */
    uint32_t last_rank;
    bool is_out_of_order;
};

static void write_ranks(struct like_ranks ranks, void *data)
{
    struct collector *collector = data;
    *collector->out = (struct buffer){.arena = &collector->state.analysis->arena};
    rank_write_records(&collector->state, ranks, collector->out);
}

static void scan(struct analysis *analysis, int64_t rank, struct buffer *out, void *data)
{
    struct collector *collector = data;
    collector->out = out;
    collector->pass.end = write_ranks;
    analysis_visit_rank(analysis, collector->pass, rank);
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
    sum->files = record->files;
    record_add(sum, record);
    counters->has_forgotten |= sum->has_uncommon;
}

static void merge(struct analysis *analysis, int64_t rank, struct input *in, void *data)
{
    (void)rank;
    struct counters *counters = ((struct collector *)data)->counters;
    while (in->at < in->end) {
        struct record_store *store = &counters->stores[read_below(in, MODULES)];
        const uint8_t *start = in->at;
        record_read(in, &store->scratch);
        spill_add(&store->spill, (struct slice){start, (size_t)(in->at - start)});
        store->count++;
        if (counters->detail != DETAIL_OF_RANKS && !analysis->info->is_process_tree)
            add_to_sum(counters, store, &store->scratch);
    }
}

static void merge_ranks(struct like_ranks ranks, void *data)
{
    struct collector *collector = data;
    struct analysis *analysis = collector->state.analysis;
    struct buffer out = {.arena = &analysis->arena};
    rank_write_records(&collector->state, ranks, &out);
    struct input in = input_of(&analysis->lasting, buffer_slice(&out));
    merge(analysis, 0, &in, collector);
    uint32_t last = ranks.ranks[ranks.count - 1];
    collector->is_out_of_order |= ranks.ranks[0] < collector->last_rank || last - ranks.ranks[0] >= ranks.count;
    collector->last_rank = last;
}

static void open_stores(struct counters *counters)
{
    struct arena *arena = &counters->analysis->lasting;
    for (enum module_id id = 0; id < MODULES; id++)
        counters->stores[id] =
            (struct record_store){0, spill_open(counters->analysis), STRING_TABLE_OF(arena, struct record),
                                  record_of(arena, &counters->modules[id], "", 0)};
}

/* The rank of the latest record, or INT64_MAX once a record has stood for several ranks or come out of order. */
static void check_record(const struct record *record, void *data)
{
    int64_t *latest = data;
    if (record->rank != SHARED_RANK)
        *latest = record->copies == 1 && record->rank >= *latest ? record->rank : INT64_MAX;
}

static bool has_each_record(struct counters *counters)
{
    for (enum module_id id = 0; id < MODULES; id++) {
        int64_t latest = 0;
        counters_visit(counters, id, check_record, &latest);
        if (latest == INT64_MAX)
            return false;
    }
    return true;
}

struct counters *counters_collect(struct analysis *analysis, enum counter_detail detail)
{
    struct counters *counters = ARENA_NEW(&analysis->lasting, struct counters, 1);
    *counters = (struct counters){analysis, modules_build(&analysis->lasting), .detail = detail};
    struct collector collector = {{analysis, .modules = counters->modules}, .counters = counters};
    collector.pass = counting_pass(&collector.state);
    if (analysis->parallel->size == 1 && detail != DETAIL_OF_RANKS) {
        collector.pass.needs.files = detail == DETAIL_OF_FILES ? FILES_APART : FILES_OF_ROUNDS;
        collector.pass.end = merge_ranks;
        for (open_stores(counters); !analysis_visit(analysis, collector.pass); open_stores(counters))
            collector.pass.needs.files = FILES_OF_RANKS;
        /* Like ranks serve for a list of files only if all their files turn out to be shared. And the most common
         * sizes of a shared file may depend on the order of its ranks. */
        if ((detail == DETAIL_OF_TOTALS || has_each_record(counters)) &&
            !(collector.is_out_of_order && counters->has_forgotten))
            return counters;
    }
    open_stores(counters);
    return analysis_distribute(analysis, &(struct rank_task){scan, merge, &collector, false}) ? counters : NULL;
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
    total.arena = &counters->analysis->lasting;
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
    double files = (double)record->files;
    add_to(&sum->result.bytes, wrapping_mul(record_bytes(record), record->copies * record->files));
    if (record->rank == SHARED_RANK) {
        sum->result.shared_seconds +=
            (double)wrapping_sub(COUNTER(record, C_SLOWEST_TIME), record->slowest_overlap) * files / 1e9;
        return;
    }
    if (record->rank != sum->rank)
        *sum = (struct performance_sum){sum->result, .rank = record->rank};
    sum->seconds += (double)wrapping_sub(record_nanoseconds(record), record_overlap(record)) * files / 1e9;
    sum->meta_seconds += (double)wrapping_sub(COUNTER(record, C_META_TIME), record->overlaps[2]) * files / 1e9;
    if (sum->seconds > sum->result.slowest_seconds ||
        (sum->seconds == sum->result.slowest_seconds && sum->rank < sum->result.slowest_rank)) {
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
