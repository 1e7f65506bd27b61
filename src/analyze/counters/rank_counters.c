#include "analyze/counters/rank_counters.h"

#include "format/version1_migration.h"

enum { MOST_VALUES = 32, FEW_VALUES = 2 };

struct live_record *rank_record(struct rank_counters *state, enum module_id module, const char *name, size_t hint)
{
    struct string_entry *word = string_table_add_cached(&state->records[module], name, hint);
    ITEM_OF(word, struct live_record)->record.name = word->text;
    return ITEM_OF(word, struct live_record);
}

struct live_record *rank_dataset_record(struct rank_counters *state, enum module_id module, const rondo_call *call,
                                        int name_param)
{
    const char *dataset = final_name_of(state->final_names, call->file, text_of(call, name_param));
    dataset = dataset == NULL ? "" : dataset;
    return rank_record(state, module, join_names(&state->name, call->file, ':', dataset, strlen(dataset)), call->token);
}

struct record *rank_record_begin(struct rank_counters *state, enum module_id module, struct live_record *live)
{
    if (UNLIKELY(live->record.module == NULL))
        live->record = record_of(&state->analysis->arena, &state->modules[module], live->record.name, 0);
    return &live->record;
}

static bool has_datasets(enum module_id module)
{
    return module == MOD_H5D || module == MOD_NC_VAR;
}

struct live_record *follow_plain(struct rank_counters *state, struct visit *visit, struct like_calls *calls,
                                 const struct counting_rule *rule)
{
    (void)visit;
    const rondo_call *call = calls->call;
    return has_datasets(rule->module)
               ? rank_dataset_record(state, rule->module, call, facts_of(state->analysis, call)->dataset)
               : rank_record(state, rule->module, call->file, call->token);
}

struct live_record *follow_access(struct rank_counters *state, struct visit *visit, struct like_calls *calls,
                                  const struct counting_rule *rule)
{
    struct live_record *live = follow_plain(state, visit, calls, rule);
    calls->notes[NOTE_SWITCHES] = live->direction == 2 - rule->is_write;
    live->direction = 1 + rule->is_write;
    return live;
}

void live_record_rewind(struct visit *visit, struct live_record *live)
{
    visit_watch(visit, &live->logged, live->last_byte, COUNT_OF(live->last_byte));
    live->last_byte[0] = live->last_byte[1] = 0;
}

/* A close creates no record: the file may be a directory, or may have been opened by a call that is not counted. */
struct live_record *follow_close(struct rank_counters *state, struct visit *visit, struct like_calls *calls,
                                 const struct counting_rule *rule)
{
    if (text_of(calls->call, facts_of(state->analysis, calls->call)->dataset) == NULL &&
        string_table_find(&state->records[rule->module], calls->call->file) == NULL)
        return NULL;
    struct live_record *live = follow_plain(state, visit, calls, rule);
    live_record_rewind(visit, live);
    return live;
}

void count_close(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                 const struct counting_rule *rule)
{
    (void)state, (void)rule;
    record_stamp(&live->record, calls, C_CLOSE_START, C_CLOSE_END);
}

int64_t *value_counts_search(struct rank_counters *state, struct value_counts *counts, const int64_t *value,
                             size_t width)
{
    size_t at = 0, step = width + 1;
    while (at < counts->count && !is_entry(counts->entries + at * step, value, width))
        at++;
    if (at == MOST_VALUES)
        return NULL;
    if (UNLIKELY(at == counts->count)) {
        /* Most files see one or two values, and a rank may have very many files. */
        if (at == 0 || at == FEW_VALUES) {
            int64_t *more = ARENA_NEW(&state->analysis->arena, int64_t, (at == 0 ? FEW_VALUES : MOST_VALUES) * step);
            counts->entries = at == 0 ? more : memcpy(more, counts->entries, at * step * sizeof *more);
        }
        memcpy(counts->entries + counts->count++ * step, value, width * sizeof *value);
    }
    counts->latest = (uint32_t)at;
    return &counts->entries[at * step + width];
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
    set_rule(rule, list->follow, list->apply, list->counter);
    if (list->is_write_time)
        rule->time_counter = C_TIME_WRITE;
}

const struct counting_rule *counting_rules(struct analysis *analysis)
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
        memset(&rules[i].params, -1, sizeof rules[i].params);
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

static void write_records(struct rank_counters *state, enum module_id module, struct like_ranks ranks,
                          struct buffer *out)
{
    for (size_t i = 0; i < state->records[module].words.count; i++) {
        struct live_record *live = ITEM_OF(string_table_at(&state->records[module], i), struct live_record);
        struct record *record = rank_record_begin(state, module, live);
        record->rank = ranks.ranks[0];
        record->last_rank = ranks.ranks[ranks.count - 1];
        record->copies = ranks.count;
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

void rank_write_records(struct rank_counters *state, struct like_ranks ranks, struct buffer *out)
{
    for (enum module_id module = 0; module < MODULES; module++)
        write_records(state, module, ranks, out);
}

static void begin(int64_t rank, void *data)
{
    struct rank_counters *state = data;
    struct analysis *analysis = state->analysis;
    arena_reset(&analysis->arena);
    state->overlap = overlap_scan(analysis, rank);
    comms_scan(&state->comms, analysis, rank);
    state->final_names = final_names_scan(analysis, rank);
    state->name = (struct buffer){.arena = &analysis->arena};
    state->block_sizes = ARENA_NEW(&analysis->arena, int64_t, analysis->info->mount_count + 1);
    for (enum module_id module = 0; module < MODULES; module++)
        state->records[module] = STRING_TABLE_OF(&analysis->arena, struct live_record);
}

static bool follow(struct visit *visit, struct like_calls *calls, void *data)
{
    struct rank_counters *state = data;
    const rondo_call *call = calls->call;
    const struct facts *facts = facts_of(state->analysis, call);
    const struct counting_rule *rule = &state->rules[call->function->index];
    if (UNLIKELY(facts->made >= 0))
        comms_track(&state->comms, facts, call);
    if (rule->follow != NULL && is_counted_call(state->analysis, call))
        calls->found = rule->follow(state, visit, calls, rule);
    return calls->found != NULL;
}

static void add(const struct like_calls *calls, void *data)
{
    struct rank_counters *state = data;
    const rondo_call *call = calls->call;
    const struct counting_rule *rule = &state->rules[call->function->index];
    struct live_record *live = calls->found;
    struct record *record = rank_record_begin(state, rule->module, live);
    record->files = calls->files;
    record->has_own_files |= calls->has_own_files;
    if (UNLIKELY(has_datasets(rule->module) && COUNTER(record, C_FILE_ID) == 0))
        COUNTER(record, C_FILE_ID) = (int64_t)record_id(call->file);
    if (rule->counter != COUNTERS)
        count_calls(&COUNTER(record, rule->counter), calls, 1);
    count_calls(&COUNTER(record, rule->time_counter), calls, nanoseconds(calls->seconds));
    if (UNLIKELY(state->overlap != NULL))
        busy_time_add(&live->busy, call->thread, calls->seconds * (double)calls->count / (double)calls->files,
                      overlap_share(state->overlap, facts_of(state->analysis, call)->layer, calls) /
                          (double)calls->files);
    if (rule->apply != NULL)
        rule->apply(state, live, calls, rule);
}

static uint32_t params_of_rule(const struct counting_rule *rule, const struct facts *facts, bool needs_comms)
{
    int indexes[sizeof rule->params / sizeof(int)];
    uint32_t params = param_bit(facts->file) | param_bit(facts->dataset);
    if (rule->follow == NULL || !facts->is_admitted)
        return needs_comms && facts->made >= 0
                   ? param_bit(facts->made) | param_bit(facts->members) | param_bit(facts->comm)
                   : RONDO_LEAVE_OUT;
    memcpy(indexes, &rule->params, sizeof indexes);
    for (size_t i = 0; i < COUNT_OF(indexes); i++)
        params |= param_bit(indexes[i]);
    return params;
}

struct pass counting_pass(struct rank_counters *state)
{
    struct analysis *analysis = state->analysis;
    size_t count = rondo_function_count(analysis->trace);
    uint32_t *params = ARENA_NEW(&analysis->lasting, uint32_t, count + 1);
    bool needs_comms = false;
    state->rules = counting_rules(analysis);
    for (size_t i = 0; i < count; i++)
        needs_comms |= state->rules[i].params.comm >= 0;
    for (size_t i = 0; i < count; i++)
        params[i] = params_of_rule(&state->rules[i], &analysis->facts[i], needs_comms);
    return (struct pass){{params, .has_starts = true}, begin, follow, add, NULL, state};
}
