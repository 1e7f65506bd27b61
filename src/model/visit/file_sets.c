#include "model/visit/file_sets.h"

#include "base/sort.h"
#include "compress/name_patterns.h"
#include "model/visit/round_periods.h"

struct interval {
    int64_t least, greatest;
};

/* The files whose number lies in an interval. */
struct file_set {
    struct interval numbers;
    int64_t step;
    uint64_t rounds; /* after the first */
    uint64_t drifts; /* a hash of how all columns change in a round */
};

/* What is known of one name entity over all streams. */
struct name_numbers {
    size_t column_count;
    struct interval *used; /* by column */
    size_t column;         /* that the sets are ranges of */
    struct vector sets;    /* in order of their numbers */
    struct vector special; /* the numbers in the names of files that have a mean time of their own */
};

struct name_use {
    struct name_numbers *numbers;
    const struct name_rows *rows; /* valid only during the stream */
    int64_t row, last_row;        /* they differ if inner rounds were skipped */
    size_t values;                /* where its columns begin in the `values` of the sets */
    bool is_file, is_in_set;
};

struct used_value {
    int64_t value;
    struct interval before; /* what was `used` before */
};

/* The files of one name entity that the second of two rounds has moved on to. */
struct new_files {
    struct name_numbers *numbers;
    size_t column;
    struct file_set set; /* of that round alone */
    struct interval before;
    bool is_nested; /* an inner loop has moved through files too */
};

enum { MOST_PATTERNS = 32 };

struct all_new_files {
    size_t count;
    struct new_files items[MOST_PATTERNS];
};

static bool has_text_names(const rondo_trace *trace)
{
    const struct entity *entities = trace->calls.entities;
    for (const struct entity *token = entities; token < entities + trace->calls.entity_count; token++)
        for (size_t r = TOKEN_NAMES; token->type == ENTITY_TOKEN && r < token->ref_count; r++)
            if (name_has_text_columns(entities[token->refs[r]].bytes))
                return true;
    return false;
}

void file_sets_begin(struct file_sets *sets, struct arena *arena, const rondo_trace *trace,
                     const struct visit_needs *needs)
{
    *sets = (struct file_sets){arena, trace, needs->files, .has_seconds = needs->has_seconds || needs->has_starts};
    /* A name that is stored as text could be that of any file. */
    if (sets->grouping == FILES_OF_ROUNDS && has_text_names(trace))
        sets->grouping = FILES_OF_RANKS;
}

static void find_special_files(struct file_sets *sets, size_t entity, struct name_numbers *numbers)
{
    const struct mean_times *times = &sets->trace->timing.means;
    for (size_t i = 0; sets->has_seconds && i < times->count; i++) {
        const struct mean_time *time = &times->items[i];
        const struct entity *token = &sets->trace->calls.entities[time->token];
        if (time->kind == MEAN_OF_STREAM || token->ref_count <= TOKEN_NAMES || token->refs[TOKEN_NAMES] != entity)
            continue;
        for (struct input key = input_of(sets->arena, time->file); key.at < key.end;)
            *VECTOR_PUSH(sets->arena, &numbers->special, int64_t) = (int64_t)read_unsigned(&key);
    }
}

static struct name_numbers *numbers_of(struct file_sets *sets, size_t entity, size_t column_count)
{
    ref known = (ref)table_get(sets->arena, &sets->names, entity);
    if (known != 0)
        return arena_at(sets->arena, known);
    struct name_numbers *numbers = ARENA_NEW(sets->arena, struct name_numbers, 1);
    numbers->column_count = column_count;
    numbers->used = ARENA_NEW(sets->arena, struct interval, column_count);
    for (size_t c = 0; c < column_count; c++)
        numbers->used[c] = (struct interval){INT64_MAX, INT64_MIN};
    find_special_files(sets, entity, numbers);
    table_put(sets->arena, &sets->names, entity, arena_ref(sets->arena, numbers));
    return numbers;
}

struct token_name *token_name_open(struct file_sets *sets, struct view *view, size_t entity, struct name_rows *rows,
                                   bool is_file)
{
    size_t count = rows->source->column_count;
    struct token_name name = {rows->source, numbers_of(sets, entity, count), -1,
                              ARENA_NEW(&view->arena, int64_t, count), is_file};
    for (size_t c = 0; c < count; c++)
        if (!series_is_constant(&name.rows->columns[c]))
            return arena_copy(&view->arena, &name, sizeof name);
    file_sets_note(sets, &name, 0, false);
    return NULL;
}

static struct file_set *sets_of(const struct file_sets *sets, const struct name_numbers *numbers)
{
    return VECTOR_ITEMS(sets->arena, &numbers->sets, struct file_set);
}

/* Returns the place of the first set that has numbers from this one on. */
static size_t first_set_from(const struct file_sets *sets, const struct name_numbers *numbers, int64_t number)
{
    return FIRST_INDEX_WHERE(i, 0, numbers->sets.count, sets_of(sets, numbers)[i].numbers.greatest >= number);
}

static const struct file_set *set_with(const struct file_sets *sets, const struct name_numbers *numbers, int64_t number)
{
    size_t at = first_set_from(sets, numbers, number);
    return at < numbers->sets.count && sets_of(sets, numbers)[at].numbers.least <= number ? &sets_of(sets, numbers)[at]
                                                                                          : NULL;
}

static void widen(struct interval *interval, int64_t value)
{
    interval->least = value < interval->least ? value : interval->least;
    interval->greatest = value > interval->greatest ? value : interval->greatest;
}

void file_sets_note(struct file_sets *sets, struct token_name *name, int64_t row, bool is_held)
{
    struct name_numbers *numbers = name->numbers;
    if (!is_held && sets->grouping != FILES_OF_ROUNDS)
        return;
    for (size_t c = 0; row != name->row && c < numbers->column_count; c++)
        name->values[c] = series_at(&name->rows->columns[c], (uint64_t)row & INT64_MAX);
    if (is_held)
        *VECTOR_PUSH(sets->arena, &sets->uses, struct name_use) =
            (struct name_use){numbers, name->rows, row, row, sets->values.count, name->is_file, false};
    else if (numbers->sets.count > 0)
        sets->is_broken |= set_with(sets, numbers, name->values[numbers->column]) != NULL;
    for (size_t c = 0; (is_held || row != name->row) && c < numbers->column_count; c++) {
        if (is_held)
            *VECTOR_PUSH(sets->arena, &sets->values, struct used_value) =
                (struct used_value){name->values[c], numbers->used[c]};
        widen(&numbers->used[c], name->values[c]);
    }
    name->row = row;
}

static struct name_use *uses_of(const struct file_sets *sets)
{
    return VECTOR_ITEMS(sets->arena, &sets->uses, struct name_use);
}

static const struct used_value *values_of(const struct file_sets *sets, const struct name_use *use)
{
    return VECTOR_ITEMS(sets->arena, &sets->values, struct used_value) + use->values;
}

void file_sets_release(struct file_sets *sets)
{
    for (const struct name_use *use = uses_of(sets); use < uses_of(sets) + sets->uses.count; use++)
        if (!use->is_in_set && use->numbers->sets.count > 0)
            sets->is_broken |= set_with(sets, use->numbers, values_of(sets, use)[use->numbers->column].value) != NULL;
    sets->uses.count = sets->values.count = 0;
}

/* Limits the forecast to the rounds in which a name's numbers go on as they went from one use to the other. */
static void forecast_use(const struct file_sets *sets, const struct name_use *first, const struct name_use *second,
                         struct name_forecast *all)
{
    int64_t step = wrapping_sub(second->row, first->row), inner = wrapping_sub(second->last_row, second->row);
    if (first->numbers != second->numbers || first->row < 0 || step < 0 || (step > 0 && (inner < 0 || inner > step)))
        all->rounds = 0;
    uint64_t behind = 2 + (inner > 0);
    bool may_drift = second->is_file && sets->grouping >= FILES_OF_ROUNDS;
    for (size_t c = 0; step > 0 && all->rounds > 0 && c < second->numbers->column_count; c++) {
        struct forecast own = forecast_reading(
            (struct reading){&second->rows->columns[c], (uint64_t)first->row, (uint64_t)step, may_drift},
            all->rounds + behind);
        all->rounds = own.rounds - smaller(own.rounds, behind);
        all->multiple = larger(all->multiple, own.multiple);
    }
}

/* Returns false if the name changes from one use to the other, but not as the entity's other names do. */
static bool add_new_file(const struct file_sets *sets, const struct name_use *first, const struct name_use *second,
                         struct all_new_files *all)
{
    const struct used_value *before = values_of(sets, first), *now = values_of(sets, second);
    struct new_files own = {second->numbers, .is_nested = second->is_in_set};
    for (size_t c = second->numbers->column_count; c-- > 0;) {
        int64_t step = wrapping_sub(now[c].value, before[c].value);
        own.set.drifts = hash_pair(own.set.drifts, (uint64_t)step);
        if (step != 0)
            own = (struct new_files){
                own.numbers, c, {{now[c].value, now[c].value}, step, 0, own.set.drifts}, now[c].before, own.is_nested};
    }
    if (own.set.step == 0)
        return true;
    struct new_files *known = all->items;
    while (known < all->items + all->count && known->numbers != own.numbers)
        known++;
    if (known == all->items + MOST_PATTERNS || own.set.numbers.least < 0 || before[own.column].value < 0)
        return false;
    if (known == all->items + all->count)
        all->items[all->count++] = own;
    widen(&known->set.numbers, own.set.numbers.least);
    known->is_nested |= own.is_nested;
    return known->set.drifts == own.set.drifts;
}

static bool find_new_files(const struct file_sets *sets, struct use_ranges ranges, struct all_new_files *all)
{
    all->count = 0;
    for (size_t i = ranges.first; i < ranges.second; i++)
        if (!add_new_file(sets, &uses_of(sets)[i], &uses_of(sets)[i - ranges.first + ranges.second], all))
            return false;
    return true;
}

static uint64_t stride_of(const struct file_set *set)
{
    return larger(set->step < 0 ? -(uint64_t)set->step : (uint64_t)set->step, 1);
}

/* Returns how many more rounds come before the one whose files reach a number, or UINT64_MAX if none does. */
static uint64_t rounds_before(const struct file_set *set, int64_t number)
{
    struct interval own = set->numbers;
    if (set->step > 0 ? number < own.least : number > own.greatest)
        return UINT64_MAX;
    if (number >= own.least && number <= own.greatest)
        return 0;
    return (set->step > 0 ? (uint64_t)number - (uint64_t)own.greatest - 1
                          : (uint64_t)own.least - (uint64_t)number - 1) /
           stride_of(set);
}

static struct file_set set_of_rounds(struct file_set first, uint64_t rounds)
{
    int64_t *end = first.step > 0 ? &first.numbers.greatest : &first.numbers.least;
    *end = wrapping_add(*end, wrapping_mul(first.step, rounds));
    first.rounds = rounds;
    return first;
}

static void forecast_set(const struct file_sets *sets, const struct new_files *files, struct name_forecast *all)
{
    const struct name_numbers *numbers = files->numbers;
    const struct file_set *own = &files->set, *known = set_with(sets, numbers, own->numbers.least);
    bool is_rising = own->step > 0;
    if (files->is_nested || (numbers->sets.count > 0 && numbers->column != files->column) ||
        (uint64_t)(own->numbers.greatest - own->numbers.least) >= stride_of(own)) {
        all->rounds = 0;
    } else if (known != NULL) {
        struct file_set same = set_of_rounds(*own, known->rounds);
        bool can_follow = memcmp(&same, known, sizeof same) == 0 && known->rounds <= all->rounds &&
                          (!all->follows_set || known->rounds == all->rounds);
        all->rounds = can_follow ? known->rounds : 0;
        all->follows_set = true;
    } else if (is_rising ? own->numbers.least > files->before.greatest : own->numbers.greatest < files->before.least) {
        all->makes_set = true;
    } else {
        size_t next = first_set_from(sets, numbers, own->numbers.least) - !is_rising;
        all->rounds = 0;
        if (next < numbers->sets.count) {
            struct interval ahead = sets_of(sets, numbers)[next].numbers;
            uint64_t rounds = 1 + rounds_before(own, is_rising ? ahead.least : ahead.greatest);
            all->rounds_to_set = all->rounds_to_set == 0 ? rounds : smaller(all->rounds_to_set, rounds);
        }
    }
}

/* The first file stands for the others, so none of them may have a time of its own. Nor may a number overflow. */
static uint64_t ordinary_rounds(const struct file_sets *sets, const struct new_files *files)
{
    const int64_t *special = VECTOR_ITEMS(sets->arena, &files->numbers->special, int64_t);
    uint64_t rounds = rounds_before(&files->set, files->set.step > 0 ? INT64_MAX : -1);
    for (size_t i = 0; i < files->numbers->special.count; i++)
        rounds = files->is_nested ? 0 : smaller(rounds, rounds_before(&files->set, special[i]));
    return rounds;
}

struct name_forecast file_sets_forecast(struct file_sets *sets, struct use_ranges ranges, uint64_t most)
{
    struct name_forecast all = {most, .multiple = 1};
    struct all_new_files files;
    if (sets->uses.count - ranges.second != ranges.second - ranges.first)
        return (struct name_forecast){.multiple = 1};
    for (size_t i = ranges.first; i < ranges.second && all.rounds > 0; i++)
        forecast_use(sets, &uses_of(sets)[i], &uses_of(sets)[i - ranges.first + ranges.second], &all);
    if (all.rounds == 0 || all.multiple > 1 || !find_new_files(sets, ranges, &files))
        return (struct name_forecast){.multiple = all.rounds == 0 ? 1 : all.multiple};
    all.has_new_files = files.count > 0;
    for (size_t i = 0; i < files.count; i++)
        all.rounds = smaller(all.rounds, ordinary_rounds(sets, &files.items[i]));
    for (size_t i = 0; i < files.count && sets->grouping == FILES_OF_ROUNDS; i++)
        forecast_set(sets, &files.items[i], &all);
    return all;
}

static void add_set(struct file_sets *sets, const struct new_files *files, uint64_t rounds)
{
    struct name_numbers *numbers = files->numbers;
    struct file_set set = set_of_rounds(files->set, rounds);
    const struct file_set *known = set_with(sets, numbers, files->set.numbers.least);
    if (known != NULL) {
        sets->is_broken |= known->rounds != rounds;
        return;
    }
    size_t at = first_set_from(sets, numbers, set.numbers.least);
    VECTOR_PUSH(sets->arena, &numbers->sets, struct file_set);
    memmove(sets_of(sets, numbers) + at + 1, sets_of(sets, numbers) + at, (numbers->sets.count - 1 - at) * sizeof set);
    sets_of(sets, numbers)[at] = set;
    numbers->column = files->column;
    widen(&numbers->used[files->column], set.numbers.least);
    widen(&numbers->used[files->column], set.numbers.greatest);
}

void file_sets_skip(struct file_sets *sets, struct use_ranges ranges, uint64_t rounds)
{
    struct all_new_files files;
    find_new_files(sets, ranges, &files);
    for (size_t i = 0; i < files.count && sets->grouping == FILES_OF_ROUNDS; i++)
        add_set(sets, &files.items[i], rounds);
    for (size_t i = ranges.first; i < ranges.second; i++) {
        const struct name_use *first = &uses_of(sets)[i];
        struct name_use *second = &uses_of(sets)[i - ranges.first + ranges.second];
        second->last_row = wrapping_add(second->last_row, wrapping_mul(second->row - first->row, rounds));
        for (size_t c = 0; c < second->numbers->column_count; c++)
            second->is_in_set |= values_of(sets, first)[c].value != values_of(sets, second)[c].value;
    }
}
