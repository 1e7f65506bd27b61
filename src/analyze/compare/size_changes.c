#include "analyze/compare/size_changes.h"

#include "base/sort.h"
#include "model/events/passes.h"

struct size_collector {
    struct arena *arena;
    const struct file_pairs *pairs;
    struct string_table names; /* of functions, which the two traces number differently */
    struct table places;       /* by pair and name: 1 + the position in `rows` */
    struct vector rows;        /* pointers to struct size_change, changed or not */

    size_t run;
    struct analysis *analysis;
    size_t *name_of;             /* by function */
    struct size_change **latest; /* by token */
};

struct size_collector *sizes_open(const struct file_pairs *pairs)
{
    struct size_collector collector = {pairs->arena, pairs, .names.arena = pairs->arena};
    return arena_copy(pairs->arena, &collector, sizeof collector);
}

static struct size_change **rows_of(const struct size_collector *collector)
{
    return VECTOR_ITEMS(collector->arena, &collector->rows, struct size_change *);
}

static struct size_change *row_of(struct size_collector *collector, const rondo_function *function,
                                  const struct file_pair *files)
{
    uint64_t key = (uint64_t)files->index << 32 | collector->name_of[function->index];
    uint64_t place = table_get(collector->arena, &collector->places, key);
    if (place != 0)
        return rows_of(collector)[place - 1];
    struct size_change *row = ARENA_NEW(collector->arena, struct size_change, 1);
    row->function = function;
    row->files = files;
    *VECTOR_PUSH(collector->arena, &collector->rows, struct size_change *) = row;
    table_put(collector->arena, &collector->places, key, collector->rows.count);
    return row;
}

static bool has_size(const struct transfer_sizes *sizes, uint64_t size)
{
    for (size_t i = 0; i < sizes->size_count; i++)
        if (sizes->sizes[i] == size)
            return true;
    return false;
}

static void add(const struct like_calls *calls, void *data)
{
    struct size_collector *collector = data;
    const rondo_call *call = calls->call;
    if (call->failed || !analysis_admits(collector->analysis, call))
        return;
    const struct file_pair *files = file_pair_of(collector->pairs, collector->run, call->file, call->token);
    struct size_change **row = &collector->latest[call->token];
    if (*row == NULL || (*row)->files != files)
        *row = row_of(collector, call->function, files);
    struct transfer_sizes *sizes = &(*row)->of[collector->run];
    uint64_t count = like_calls_total(calls);
    sizes->least = sizes->calls == 0 ? calls->bytes : smaller(sizes->least, calls->bytes);
    sizes->greatest = larger(sizes->greatest, calls->bytes);
    sizes->calls += count;
    sizes->bytes += count * calls->bytes;
    sizes->seconds += (double)count * calls->seconds;
    if (sizes->size_count > KEPT_SIZES || has_size(sizes, calls->bytes))
        return;
    if (sizes->size_count < KEPT_SIZES)
        sizes->sizes[sizes->size_count] = calls->bytes;
    sizes->size_count++;
}

static void begin(int64_t rank, void *data)
{
    const struct size_collector *collector = data;
    (void)rank;
    file_pairs_begin_rank(collector->pairs, collector->run);
}

void sizes_add_run(struct size_collector *collector, size_t run)
{
    struct analysis *analysis = collector->analysis = collector->pairs->profiles[run]->analysis;
    size_t functions = rondo_function_count(analysis->trace);
    uint32_t *params = params_of_files(analysis);
    collector->run = run;
    collector->name_of = ARENA_NEW(&analysis->lasting, size_t, functions);
    collector->latest = ARENA_NEW(&analysis->lasting, struct size_change *, rondo_index_count(analysis->trace));
    for (size_t i = 0; i < functions; i++) {
        const struct facts *facts = &analysis->facts[i];
        collector->name_of[i] = string_table_add(&collector->names, facts->function->name)->index;
        params[i] = facts->is_admitted && facts->function->moves_data ? params[i] : RONDO_LEAVE_OUT;
    }
    analysis_visit(analysis, (struct pass){{params, .has_seconds = analysis->info->timed, .files = FILES_OF_ANY},
                                           begin,
                                           .add = add,
                                           .context = collector});
}

static bool have_same_sizes(const struct transfer_sizes *a, const struct transfer_sizes *b)
{
    bool is_same = a->size_count == b->size_count && a->size_count <= KEPT_SIZES;
    for (size_t i = 0; is_same && i < a->size_count; i++)
        is_same = has_size(b, a->sizes[i]);
    return is_same;
}

/* The mean of mixed sizes also moves if a log prints another time, or if more records follow the same header. */
static bool has_changed(const struct transfer_sizes *a, const struct transfer_sizes *b)
{
    static const double NOTABLE_FACTOR = 1.05, NOTABLE_FACTOR_OF_SAME_SIZES = 2;
    if (a->calls == 0 || b->calls == 0)
        return true;
    if (a->size_count == 1 && b->size_count == 1)
        return a->least != b->least;
    double factor = have_same_sizes(a, b) ? NOTABLE_FACTOR_OF_SAME_SIZES : NOTABLE_FACTOR;
    return fmax(mean_size(a), mean_size(b)) > factor * fmin(mean_size(a), mean_size(b));
}

static int greatest_change_first(const void *left, const void *right)
{
    const struct transfer_sizes *a = (*(const struct size_change *const *)left)->of,
                                *b = (*(const struct size_change *const *)right)->of;
    int order = compare_descending(fabs(a[1].seconds - a[0].seconds), fabs(b[1].seconds - b[0].seconds));
    return order != 0 ? order : compare_numbers(larger(b[0].bytes, b[1].bytes), larger(a[0].bytes, a[1].bytes));
}

struct size_changes sizes_compare(const struct size_collector *collector)
{
    struct size_changes changes = {0, ARENA_NEW(collector->arena, const struct size_change *, collector->rows.count)};
    for (size_t i = 0; i < collector->rows.count; i++) {
        const struct size_change *row = rows_of(collector)[i];
        if (has_changed(&row->of[0], &row->of[1]))
            changes.items[changes.count++] = row;
    }
    sort_items(collector->arena, (void *)changes.items, changes.count, sizeof(void *), greatest_change_first);
    return changes;
}
