#include "analyze/counters/rank_counters.h"

enum { MOST_COMMONS = 32, FEW_COMMONS = 2 };

struct account *tally_dataset(struct tally *tally, enum module_id module, const rondo_call *call, const char *dataset)
{
    const char *name = join_names(&tally->name, call->file, ':', dataset, strlen(dataset));
    struct account *account = tally_account(tally, module, name, call->token);
    if (UNLIKELY(COUNTER(&account->record, C_FILE_ID) == 0))
        COUNTER(&account->record, C_FILE_ID) = (int64_t)record_id(call->file);
    return account;
}

void tally_overlap(struct tally *tally, struct account *account, const rondo_event *event)
{
    busy_time_add(
        &account->busy, event->call->thread, event->seconds,
        overlap_share(tally->overlap, facts_of(tally->analysis, event->call)->layer, event->start, event->seconds));
}

void tally_plain(struct tally *tally, const rondo_event *event, const struct rule *rule)
{
    tally_call(tally, event, rule);
}

/* A close makes no record: the file may be a directory, or have been opened by a call that is not counted. */
void tally_close(struct tally *tally, const rondo_event *event, const struct rule *rule)
{
    if (event->dataset == NULL && string_table_find(&tally->accounts[rule->module], event->call->file) == NULL)
        return;
    struct account *account = tally_call(tally, event, rule);
    tally_stamp(&account->record, event, C_CLOSE_START, C_CLOSE_END);
    account->last_byte[0] = account->last_byte[1] = 0;
}

void tally_new_common(struct tally *tally, struct commons *commons, const int64_t *value, size_t width)
{
    size_t at = 0, step = width + 1;
    while (at < commons->count && !is_entry(commons->entries + at * step, value, width))
        at++;
    if (at == MOST_COMMONS)
        return;
    if (UNLIKELY(at == commons->count)) {
        /* Most files see one or two values, and a rank may have very many files. */
        if (at == 0 || at == FEW_COMMONS) {
            int64_t *more = ARENA_NEW(&tally->analysis->arena, int64_t, (at == 0 ? FEW_COMMONS : MOST_COMMONS) * step);
            commons->entries = at == 0 ? more : memcpy(more, commons->entries, at * step * sizeof *more);
        }
        memcpy(commons->entries + commons->count++ * step, value, width * sizeof *value);
    }
    commons->latest = (uint32_t)at;
    commons->entries[at * step + width]++;
}

void tally_shape(struct record *record, const rondo_call *call, int dims, int type_size)
{
    int64_t points = 1;
    for (size_t i = 0; i < length_of(call, dims); i++)
        points = wrapping_mul(points, (uint64_t)call->args[dims].items[i]);
    COUNTER(record, C_DIMENSIONS) = (int64_t)length_of(call, dims);
    COUNTER(record, C_POINTS) = points;
    COUNTER(record, C_TYPE_SIZE) = value_or(call, type_size, 0);
}

void find_rule(struct rule *rule, const struct named_rule *list, const rondo_function *function)
{
    while (list->names != NULL && !is_among(function->name, list->names))
        list++;
    if (list->names == NULL)
        return;
    set_rule(rule, list->apply, list->counter);
    if (list->is_write_time)
        rule->clock = C_TIME_WRITE;
}

const struct rule *tally_rules(struct analysis *analysis)
{
    static void (*const MAKERS[LAYERS])(const struct facts *, struct rule *) = {[LAYER_POSIX] = posix_rule,
                                                                                [LAYER_STDIO] = stdio_rule,
                                                                                [LAYER_MPIIO] = mpiio_rule,
                                                                                [LAYER_HDF5] = hdf5_rule,
                                                                                [LAYER_PNETCDF] = pnetcdf_rule};
    size_t count = rondo_function_count(analysis->trace);
    struct rule *rules = ARENA_NEW(&analysis->lasting, struct rule, count);
    for (size_t i = 0; i < count; i++) {
        const struct facts *facts = &analysis->facts[i];
        int is_write = (facts->classes & RONDO_WRITE) != 0;
        enum counter clock = facts->classes & (RONDO_READ | RONDO_WRITE) ? C_TIME + is_write : C_META_TIME;
        rules[i] = (struct rule){.counter = COUNTERS, .clock = clock, .is_write = is_write};
        if (facts->layer < LAYERS && MAKERS[facts->layer] != NULL && !facts->function->is_unfinished)
            MAKERS[facts->layer](facts, &rules[i]);
    }
    return rules;
}

static void show_commons(const struct commons *commons, int64_t *top, size_t width)
{
    for (const int64_t *entry = commons->entries;
         entry != NULL && entry < commons->entries + commons->count * (width + 1); entry += width + 1)
        offer_common(top, width, entry, entry[width]);
}

/* The clocks hold sums over threads. They become the time in which some thread was in a call on the file. */
static void settle_clocks(const struct tally *tally, struct account *account)
{
    struct record *record = &account->record;
    double sum = 0;
    for (size_t i = 0; i < CLOCK_COUNT; i++)
        sum += module_has(record->module, CLOCKS[i]) ? (double)COUNTER(record, CLOCKS[i]) / 1e9 : 0;
    double busy =
        fmin(tally->overlap == NULL ? sum : busy_seconds(&account->busy), longest_possible(tally->analysis->info));
    double shares = tally->overlap == NULL ? busy : fmin(busy, account->busy.shares);
    for (size_t i = 0; i < CLOCK_COUNT && shares < sum; i++) {
        double part = module_has(record->module, CLOCKS[i]) ? (double)COUNTER(record, CLOCKS[i]) / 1e9 / sum : 0;
        COUNTER(record, CLOCKS[i]) = nanoseconds(part * fmin(busy, sum));
        record->overlaps[i] = COUNTER(record, CLOCKS[i]) - nanoseconds(part * shares);
    }
}

/* The longest call that the histograms know may have been on another file or rank. Version 1 has no totals for
 * those to tell by. */
static void bound_longest(struct record *record)
{
    for (int is_write = 0; is_write < 2 && module_has(record->module, C_LONGEST); is_write++)
        lower_to(&COUNTER(record, C_LONGEST + is_write), COUNTER(record, C_TIME + is_write));
}

static void write_records(struct tally *tally, enum module_id module, struct buffer *out)
{
    for (size_t i = 0; i < tally->accounts[module].words.count; i++) {
        struct account *account = ITEM_OF(string_table_at(&tally->accounts[module], i), struct account);
        struct record *record = &account->record;
        show_commons(&account->sizes, &COUNTER(record, C_COMMON_SIZES), record->module->access_width);
        show_commons(&account->strides, &COUNTER(record, C_COMMON_STRIDES), 1);
        if (tally->analysis->info->format_version > 1)
            bound_longest(record);
        settle_clocks(tally, account);
        if (module == MOD_POSIX)
            posix_finish(tally, record);
        write_unsigned(out, module);
        record_write(out, record);
    }
}

void tally_rank(struct analysis *analysis, const struct module *modules, const struct rule *rules, int64_t rank,
                struct buffer *out)
{
    struct tally *tally = ARENA_NEW(&analysis->arena, struct tally, 1);
    const struct overlap *overlap = overlap_survey(analysis, rank);
    *tally = (struct tally){analysis,
                            modules,
                            overlap,
                            events_open(analysis, rank, NEEDS_STARTS | NEEDS_COMMS),
                            rank,
                            .name.arena = &analysis->arena,
                            .block_sizes = ARENA_NEW(&analysis->arena, int64_t, analysis->info->mount_count + 1)};
    for (enum module_id module = 0; module < MODULES; module++)
        tally->accounts[module] = STRING_TABLE_OF(&analysis->arena, struct account);
    for (const rondo_event *event; (event = events_next(tally->events)) != NULL;) {
        const struct rule *rule = &rules[event->call->function->index];
        if (rule->apply != NULL && !event->call->failed && event->call->file != NULL)
            rule->apply(tally, event, rule);
    }
    for (enum module_id module = 0; module < MODULES; module++)
        write_records(tally, module, out);
}
