#include "compress/times/mean_times_export.h"

#include "base/sort.h"
#include "compress/stream_field.h"
#include "compress/stream_recorder.h"
#include "compress/times/log_scale.h"

/* A file may get a mean time of its own if it holds this share of the job's length. The share falls in a wider job,
 * where each rank may hold only a little of a shared file. */
static const double NOTABLE = 0.002, LEAST_NOTABLE = 0.0002, WIDTH_OF_NOTABLE = 4;

/* Streams whose calls take less than this share of the job's length would share their mean anyway. */
static const double NEGLIGIBLE = MEAN_ABSOLUTE_ERROR / 2;

/* A token's calls of one size class, in nanoseconds. */
struct timed_calls {
    uint32_t token, size_class;
    struct bin all;
};

/* The part of those calls that was on one file. */
struct file_calls {
    struct timed_calls of;
    struct slice key;
    struct bin own;
    double *whole; /* the file's time over all tokens, or the time that it would be given if that is more */
    bool may_lack_calls, has_own_value;
};

struct gatherer {
    const struct arena *image;
    const struct calls_section *section;
    struct arena *out;
    double scale, job_length, notable;
    const struct file_table *table; /* or NULL */
    struct series **columns;        /* by entity, for the names that have been needed */
    struct table timed;             /* the ref of a struct timed_calls for each tally of a token with files */
    struct table wholes;            /* the ref of a double for each file */
    struct vector files, times;
};

static void add_time(struct gatherer *gatherer, struct mean_time time, double value, double weight)
{
    struct mean_time_bin bin = {value, value, value, weight, weight, 1, false};
    time.bin_count = 1;
    time.bins = arena_copy(gatherer->out, &bin, sizeof bin);
    *VECTOR_PUSH(gatherer->out, &gatherer->times, struct mean_time) = time;
}

static struct slice key_of(struct gatherer *gatherer, uint32_t entity, int64_t row)
{
    const struct entity *name = &gatherer->section->entities[entity];
    struct arena *out = gatherer->out;
    if (gatherer->columns[entity] == NULL) {
        gatherer->columns[entity] = ARENA_NEW(out, struct series, name->field_count);
        for (size_t c = 0; c < name->field_count; c++)
            gatherer->columns[entity][c] = series_parse(out, field_own_series(out, &name->fields[c]));
    }
    return mean_time_file_key(gatherer->columns[entity], name->field_count, row,
                              ARENA_NEW(out, uint8_t, name->field_count * VARINT_MAX));
}

static void add_file(struct gatherer *gatherer, const struct timed_calls *of, int64_t row, struct tally_bin total,
                     bool may_lack_calls)
{
    struct arena *out = gatherer->out;
    uint32_t name = gatherer->section->entities[of->token].refs[TOKEN_NAMES];
    struct slice key = key_of(gatherer, name, row);
    uint64_t hash = hash_bytes(key.data, key.size, name);
    if (table_get(out, &gatherer->wholes, hash) == 0)
        table_put(out, &gatherer->wholes, hash, arena_ref(out, ARENA_NEW(out, double, 1)));
    *VECTOR_PUSH(out, &gatherer->files, struct file_calls) =
        (struct file_calls){*of,
                            key,
                            {(double)total.count, (double)total.sum * gatherer->scale},
                            arena_at(out, (ref)table_get(out, &gatherer->wholes, hash)),
                            may_lack_calls,
                            false};
}

static void gather_token(struct gatherer *gatherer, uint32_t entity, const struct token *token)
{
    const struct keyed_tally *entry;
    for (ref at = token->durations; at != 0; at = entry->next) {
        entry = arena_at(gatherer->image, at);
        struct tally_bin total = tally_total(&entry->tally);
        struct timed_calls calls = {entity, entry->key, {(double)total.count, (double)total.sum * gatherer->scale}};
        if (total.count == 0)
            continue;
        if (calls.all.sum >= NEGLIGIBLE * gatherer->job_length)
            *VECTOR_PUSH(gatherer->out, &gatherer->times, struct mean_time) =
                mean_time_shared(gatherer->out, entity, entry->key, calls.all, 1);
        const struct file_run *run = &entry->run;
        if (gatherer->table == NULL || token->key.names[0] == 0 || run->before.count == 0)
            continue;
        table_put(gatherer->out, &gatherer->timed, at,
                  arena_ref(gatherer->out, arena_copy(gatherer->out, &calls, sizeof calls)));
        if (run->file != 0 && run->before.count < total.count && run->before.sum <= total.sum)
            add_file(gatherer, &calls, ~run->not_row,
                     (struct tally_bin){total.count - run->before.count, total.sum - run->before.sum},
                     gatherer->table->has_evicted != 0);
    }
}

static void gather_table(struct gatherer *gatherer)
{
    const struct file_table *table = gatherer->table;
    for (size_t i = 0; i < (size_t)table->sets * FILE_TIME_WAYS; i++) {
        const struct file_time *entry = &table->entries[i];
        ref of = entry->tally == 0 ? 0 : (ref)table_get(gatherer->out, &gatherer->timed, entry->tally);
        if (of != 0 && entry->total.count > 0)
            add_file(gatherer, arena_at(gatherer->out, of), entry->row, entry->total, entry->inherited != 0);
    }
}

static int by_timer(const struct file_calls *a, const struct file_calls *b)
{
    return a->of.token != b->of.token ? compare_numbers(a->of.token, b->of.token)
                                      : compare_numbers(a->of.size_class, b->of.size_class);
}

static int by_timer_and_file(const void *left, const void *right)
{
    const struct file_calls *a = left, *b = right;
    return by_timer(a, b) != 0 ? by_timer(a, b) : compare_numbers((uintptr_t)a->whole, (uintptr_t)b->whole);
}

static double mean_of(const struct file_calls *file)
{
    return file->own.sum / file->own.count;
}

static int by_timer_and_mean(const void *left, const void *right)
{
    const struct file_calls *a = left, *b = right;
    return by_timer(a, b) != 0 ? by_timer(a, b) : (mean_of(a) > mean_of(b)) - (mean_of(a) < mean_of(b));
}

/* Leaves one item for each timer and file, those of a timer in order of their means. Returns how many. */
static size_t join_files(struct arena *out, struct file_calls *files, size_t count)
{
    size_t kept = 0;
    sort_items(out, files, count, sizeof *files, by_timer_and_file);
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || by_timer_and_file(&files[kept - 1], &files[i]) != 0) {
            files[kept++] = files[i];
            continue;
        }
        files[kept - 1].own.count += files[i].own.count;
        files[kept - 1].own.sum += files[i].own.sum;
        files[kept - 1].may_lack_calls &= files[i].may_lack_calls;
    }
    sort_items(out, files, kept, sizeof *files, by_timer_and_mean);
    return kept;
}

static struct file_calls *end_of_timer(struct file_calls *first, const struct file_calls *end)
{
    struct file_calls *file = first;
    while (file < end && by_timer(first, file) == 0)
        file++;
    return file;
}

/* Returns the mean of the file that holds the median call of a timer. */
static double median_of(const struct file_calls *first, const struct file_calls *end)
{
    double left = 0;
    for (const struct file_calls *file = first; file < end; file++)
        left += file->own.count / 2;
    for (; first + 1 < end && left > first->own.count; first++)
        left -= first->own.count;
    return mean_of(first);
}

static bool needs_own_value(const struct gatherer *gatherer, const struct file_calls *file, double usual)
{
    double given = usual * file->own.count, error = magnitude(file->own.sum - given);
    return error > MEAN_RELATIVE_ERROR * file->own.sum && error > MEAN_ABSOLUTE_ERROR * gatherer->job_length &&
           (*file->whole >= gatherer->notable || given >= gatherer->notable);
}

/* Chooses the files that get their own value. All others get their common mean. Taking a file out moves that mean,
 * which may then be wrong for another file, so this repeats. */
static void choose_files(struct gatherer *gatherer, struct file_calls *first, struct file_calls *end)
{
    enum { MOST_ROUNDS = 16 };
    struct bin rest = first->of.all;
    double usual = median_of(first, end);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double before = rest.count;
        for (struct file_calls *file = first; file < end; file++) {
            if (file->has_own_value || !needs_own_value(gatherer, file, usual))
                continue;
            file->has_own_value = true;
            rest = (struct bin){rest.count - file->own.count, rest.sum - file->own.sum};
        }
        usual = rest.count >= 1 ? rest.sum / rest.count : usual;
        if (round > 0 && rest.count == before)
            break;
    }
    usual = usual > 1 ? usual : 1;
    for (const struct file_calls *file = first; file < end; file++) {
        /* The mean of a slow file's later calls must not be given to earlier ones that were not counted. */
        bool is_excess = file->may_lack_calls && mean_of(file) > usual;
        struct mean_time time = {file->of.token, file->of.size_class, is_excess ? MEAN_FILE_EXCESS : MEAN_FILE_FACTOR,
                                 .file = file->key};
        if (file->has_own_value && is_excess)
            add_time(gatherer, time, 1 + file->own.sum / usual - file->own.count, usual);
        else if (file->has_own_value)
            add_time(gatherer, time, mean_of(file) / usual, usual * file->own.count);
    }
}

static void export_files(struct gatherer *gatherer)
{
    gather_table(gatherer);
    struct file_calls *files = VECTOR_ITEMS(gatherer->out, &gatherer->files, struct file_calls);
    const struct file_calls *end = files + join_files(gatherer->out, files, gatherer->files.count);
    for (struct file_calls *first = files, *next; first < end; first = next) {
        next = end_of_timer(first, end);
        double usual = median_of(first, next);
        for (const struct file_calls *file = first; file < next; file++)
            *file->whole += mean_of(file) > usual ? file->own.sum : usual * file->own.count;
    }
    for (struct file_calls *first = files, *next; first < end; first = next) {
        next = end_of_timer(first, end);
        choose_files(gatherer, first, next);
    }
}

struct mean_times mean_times_export(const struct arena *image, const struct calls_section *section, const ref *tokens,
                                    struct job_clock clock, struct arena *out)
{
    const struct stream_state *state = arena_at(image, arena_header(image)->root);
    double notable =
        (double)clock.width > WIDTH_OF_NOTABLE ? NOTABLE * WIDTH_OF_NOTABLE / (double)clock.width : NOTABLE;
    struct gatherer gatherer = {image,
                                section,
                                out,
                                state->nanoseconds_per_tick,
                                clock.job_length,
                                (notable > LEAST_NOTABLE ? notable : LEAST_NOTABLE) * clock.job_length,
                                state->files == 0 ? NULL : arena_at(image, state->files),
                                .columns = arena_array(out, section->entity_count, sizeof(void *))};
    for (uint32_t e = 0; e < section->entity_count; e++)
        if (tokens[e] != 0)
            gather_token(&gatherer, e, arena_at(image, tokens[e]));
    if (gatherer.table != NULL)
        export_files(&gatherer);
    struct mean_times times = {true, clock.job_length, .outlier_count = 1, .count = gatherer.times.count,
                               .items = VECTOR_ITEMS(out, &gatherer.times, struct mean_time)};
    sort_items(out, times.items, times.count, sizeof *times.items, mean_time_compare);
    /* A damaged image may have two tallies of one size class. */
    size_t kept = 0;
    for (size_t i = 0; i < times.count; i++)
        if (kept == 0 || mean_time_compare(&times.items[kept - 1], &times.items[i]) != 0)
            times.items[kept++] = times.items[i];
    times.count = kept;
    return times;
}
