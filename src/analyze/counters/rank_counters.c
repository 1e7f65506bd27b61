#include "analyze/counters/rank_counters.h"

#include "format/version1_migration.h"

enum { MOST_VALUES = 32, FEW_VALUES = 2 };

struct live_record *rank_dataset_record(struct rank_counters *state, enum module_id module, const rondo_call *call,
                                        const char *dataset)
{
    const char *name = join_names(&state->name, call->file, ':', dataset, strlen(dataset));
    struct live_record *live = rank_record(state, module, name, call->token);
    if (UNLIKELY(COUNTER(&live->record, C_FILE_ID) == 0))
        COUNTER(&live->record, C_FILE_ID) = (int64_t)record_id(call->file);
    return live;
}

void rank_add_overlap(struct rank_counters *state, struct live_record *live, const rondo_event *event)
{
    busy_time_add(
        &live->busy, event->call->thread, event->seconds,
        overlap_share(state->overlap, facts_of(state->analysis, event->call)->layer, event->start, event->seconds));
}

void count_plain(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule)
{
    rank_add_call(state, event, rule);
}

/* A close creates no record: the file may be a directory, or may have been opened by a call that is not counted. */
void count_close(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule)
{
    if (event->dataset == NULL && string_table_find(&state->records[rule->module], event->call->file) == NULL)
        return;
    struct live_record *live = rank_add_call(state, event, rule);
    record_stamp(&live->record, event, C_CLOSE_START, C_CLOSE_END);
    live->last_byte[0] = live->last_byte[1] = 0;
}

void value_counts_add_slow(struct rank_counters *state, struct value_counts *counts, const int64_t *value, size_t width)
{
    size_t at = 0, step = width + 1;
    while (at < counts->count && !is_entry(counts->entries + at * step, value, width))
        at++;
    if (at == MOST_VALUES)
        return;
    if (UNLIKELY(at == counts->count)) {
        /* Most files see one or two values, and a rank may have very many files. */
        if (at == 0 || at == FEW_VALUES) {
            int64_t *more = ARENA_NEW(&state->analysis->arena, int64_t, (at == 0 ? FEW_VALUES : MOST_VALUES) * step);
            counts->entries = at == 0 ? more : memcpy(more, counts->entries, at * step * sizeof *more);
        }
        memcpy(counts->entries + counts->count++ * step, value, width * sizeof *value);
    }
    counts->latest = (uint32_t)at;
    counts->entries[at * step + width]++;
}

void record_set_shape(struct record *record, const rondo_call *call, int dims, int type_size)
{
    int64_t points = 1;
    for (size_t i = 0; i < length_of(call, dims); i++)
        points = wrapping_mul(points, (uint64_t)call->args[dims].items[i]);
    COUNTER(record, C_DIMENSIONS) = (int64_t)length_of(call, dims);
    COUNTER(record, C_POINTS) = points;
    COUNTER(record, C_TYPE_SIZE) = value_or(call, type_size, 0);
}

void find_rule(struct counting_rule *rule, const struct named_rule *list, const rondo_function *function)
{
    while (list->names != NULL && !is_among(function->name, list->names))
        list++;
    if (list->names == NULL)
        return;
    set_rule(rule, list->apply, list->counter);
    if (list->is_write_time)
        rule->time_counter = C_TIME_WRITE;
}

const struct counting_rule *counting_rules_build(struct analysis *analysis)
{
    static void (*const MAKERS[LAYERS])(const struct facts *,
                                        struct counting_rule *) = {[LAYER_POSIX] = posix_rule,
                                                                   [LAYER_STDIO] = stdio_rule,
                                                                   [LAYER_MPIIO] = mpiio_rule,
                                                                   [LAYER_HDF5] = hdf5_rule,
                                                                   [LAYER_PNETCDF] = pnetcdf_rule};
    size_t count = rondo_function_count(analysis->trace);
    struct counting_rule *rules = ARENA_NEW(&analysis->lasting, struct counting_rule, count);
    for (size_t i = 0; i < count; i++) {
        const struct facts *facts = &analysis->facts[i];
        int is_write = (facts->classes & RONDO_WRITE) != 0;
        enum counter time_counter = facts->classes & (RONDO_READ | RONDO_WRITE) ? C_TIME + is_write : C_META_TIME;
        rules[i] = (struct counting_rule){.counter = COUNTERS, .time_counter = time_counter, .is_write = is_write};
        if (facts->layer < LAYERS && MAKERS[facts->layer] != NULL && !facts->function->is_unfinished)
            MAKERS[facts->layer](facts, &rules[i]);
    }
    return rules;
}

static void store_most_common(const struct value_counts *counts, int64_t *top, size_t width)
{
    for (const int64_t *entry = counts->entries; entry != NULL && entry < counts->entries + counts->count * (width + 1);
         entry += width + 1)
        insert_if_common(top, width, entry, entry[width]);
}

/* The time counters hold sums over threads. Scales them to the time in which any thread was in a call on the file. */
static void remove_thread_overlap(const struct rank_counters *state, struct live_record *live)
{
    struct record *record = &live->record;
    double sum = 0;
    for (size_t i = 0; i < TIME_COUNTER_COUNT; i++)
        sum += module_has(record->module, TIME_COUNTERS[i]) ? (double)COUNTER(record, TIME_COUNTERS[i]) / 1e9 : 0;
    double busy =
        fmin(state->overlap == NULL ? sum : busy_seconds(&live->busy), longest_possible(state->analysis->info));
    double shares = state->overlap == NULL ? busy : fmin(busy, live->busy.shares);
    for (size_t i = 0; i < TIME_COUNTER_COUNT && shares < sum; i++) {
        double part =
            module_has(record->module, TIME_COUNTERS[i]) ? (double)COUNTER(record, TIME_COUNTERS[i]) / 1e9 / sum : 0;
        COUNTER(record, TIME_COUNTERS[i]) = nanoseconds(part * fmin(busy, sum));
        record->overlaps[i] = COUNTER(record, TIME_COUNTERS[i]) - nanoseconds(part * shares);
    }
}

/* Limits the longest call to the record's total time, since the longest that the histograms know may have been on
 * another file or rank. A trace of format version 1 has no totals for each file and rank, so it cannot be limited. */
static void bound_longest(struct record *record)
{
    for (int is_write = 0; is_write < 2 && module_has(record->module, C_LONGEST); is_write++)
        lower_to(&COUNTER(record, C_LONGEST + is_write), COUNTER(record, C_TIME + is_write));
}

static void write_records(struct rank_counters *state, enum module_id module, struct buffer *out)
{
    for (size_t i = 0; i < state->records[module].words.count; i++) {
        struct live_record *live = ITEM_OF(string_table_at(&state->records[module], i), struct live_record);
        struct record *record = &live->record;
        store_most_common(&live->sizes, &COUNTER(record, C_COMMON_SIZES), record->module->access_width);
        store_most_common(&live->strides, &COUNTER(record, C_COMMON_STRIDES), 1);
        if (format_version_has_mean_times(state->analysis->info->format_version))
            bound_longest(record);
        remove_thread_overlap(state, live);
        if (module == MOD_POSIX)
            posix_finish(state, record);
        write_unsigned(out, module);
        record_write(out, record);
    }
}

void count_rank(struct analysis *analysis, const struct module *modules, const struct counting_rule *rules,
                int64_t rank, struct buffer *out)
{
    struct rank_counters *state = ARENA_NEW(&analysis->arena, struct rank_counters, 1);
    const struct overlap *overlap = overlap_scan(analysis, rank);
    *state =
        (struct rank_counters){analysis,
                               modules,
                               overlap,
                               events_open(analysis, rank, NEEDS_STARTS | NEEDS_COMMS),
                               rank,
                               .name.arena = &analysis->arena,
                               .block_sizes = ARENA_NEW(&analysis->arena, int64_t, analysis->info->mount_count + 1)};
    for (enum module_id module = 0; module < MODULES; module++)
        state->records[module] = STRING_TABLE_OF(&analysis->arena, struct live_record);
    for (const rondo_event *event; (event = events_next(state->events)) != NULL;) {
        const struct counting_rule *rule = &rules[event->call->function->index];
        if (rule->apply != NULL && !event->call->failed && event->call->file != NULL)
            rule->apply(state, event, rule);
    }
    for (enum module_id module = 0; module < MODULES; module++)
        write_records(state, module, out);
}
