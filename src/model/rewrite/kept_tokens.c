/* Decides which tokens a stream keeps, and finds the rows of names that their calls use. */
#include "compress/name_patterns.h"
#include "compress/series_walk.h"
#include "model/rewrite/rewrite_state.h"

enum { MOST_ROWS = 1 << 26 };

struct marking {
    struct series_walk walk;
    struct rewrite *rewrite;
    struct row_set *rows;
    uint64_t drift, rounds; /* each value recurs in so many rounds, that much higher in each */
};

static void make_room(struct marking *marking, uint64_t row)
{
    struct row_set *rows = marking->rows;
    if (row >= MOST_ROWS)
        rewrite_give_up(marking->rewrite);
    if (row >= rows->capacity) {
        bool *is_used =
            ARENA_NEW(&marking->rewrite->view.arena, bool, rows->capacity = larger(2 * rows->count, row + 1));
        rows->is_used = rows->count == 0 ? is_used : memcpy(is_used, rows->is_used, rows->count);
    }
    rows->count = larger(rows->count, row + 1);
}

static void mark_stride(struct marking *marking, uint64_t first, uint64_t stride, uint64_t count)
{
    if (count > MOST_ROWS || smaller(stride, -stride) > MOST_ROWS)
        rewrite_give_up(marking->rewrite);
    make_room(marking, larger(first, first + (count - 1) * stride));
    for (bool *is_used = marking->rows->is_used; count-- > 0; first += stride)
        is_used[first] = true;
}

static void mark_run(struct series_walk *walk, int64_t first, int64_t delta, uint64_t count)
{
    struct marking *marking = (struct marking *)walk;
    count = delta == 0 ? 1 : count;
    if (marking->rounds == 1)
        mark_stride(marking, (uint64_t)first, (uint64_t)delta, count);
    for (uint64_t i = 0; marking->rounds > 1 && i < count; i++)
        mark_stride(marking, (uint64_t)first + i * (uint64_t)delta, marking->drift, marking->rounds);
}

static uint64_t mark_rounds(struct series_walk *walk, struct series_range round, int64_t drift, uint64_t rounds)
{
    struct marking inner = *(struct marking *)walk;
    bool takes_all = drift == 0 || inner.rounds == 1;
    if (drift != 0 && takes_all) {
        inner.drift = (uint64_t)drift;
        inner.rounds = rounds;
    }
    series_walk_range(&inner.walk, round);
    return takes_all ? rounds : 1;
}

static void mark_rows(struct rewrite *rewrite, const struct series *series, struct series_range range,
                      struct row_set *rows)
{
    struct marking marking = {{series, mark_run, mark_rounds}, rewrite, rows, 0, 1};
    series_walk_range(&marking.walk, range);
}

static void mark_rows_of_token(struct rewrite *rewrite, struct use token, size_t name, const struct token_part *part,
                               struct row_set *rows)
{
    const struct layout *layout = &token_function(rewrite->trace, token.entity)->layout;
    size_t column = row_column_of(layout, name);
    struct series series = view_series(&rewrite->view, token.entity, column);
    if (part == NULL)
        mark_rows(rewrite, &series, (struct series_range){0, token.count, 0}, rows);
    for (size_t i = 0; part != NULL && i < part->ranges[column].count; i++)
        mark_rows(rewrite, &series, VECTOR_ITEMS(&rewrite->lasting, &part->ranges[column], struct series_range)[i],
                  rows);
}

bool name_needs_matching(const struct rewrite *rewrite, size_t name)
{
    static const uint8_t TEXT[] = {NAME_MARK, NAME_TEXT};
    const struct filter *filter = rewrite->analysis->filter;
    const struct entity *entity = original_entity(rewrite, name);
    return filter->has_pattern && entity->field_count > 0 &&
           (!filter->ignores_numbers || memmem(entity->bytes.data, entity->bytes.size, TEXT, sizeof TEXT) != NULL);
}

enum verdict { EMPTY = 1, ADMITTED = 2, REFUSED = 4 };

/* Many tokens use the rows of one name, so each row is matched once. */
struct matched_name {
    struct name_rows *rows;
    uint8_t *verdicts;
    size_t count;
};

static unsigned verdict_of(struct rewrite *rewrite, struct matched_name *name, size_t row)
{
    if (row >= name->count) {
        uint8_t *verdicts = ARENA_NEW(&rewrite->view.arena, uint8_t, 2 * row + 1);
        name->verdicts = name->count == 0 ? verdicts : memcpy(verdicts, name->verdicts, name->count);
        name->count = 2 * row + 1;
    }
    if (name->verdicts[row] == 0) {
        const char *path = name_of_row(name->rows, (int64_t)row);
        name->verdicts[row] = path[0] == '\0'                                       ? EMPTY
                              : filter_admits_path(rewrite->analysis->filter, path) ? ADMITTED
                                                                                    : REFUSED;
    }
    return name->verdicts[row];
}

/* Returns a bit for each verdict on the paths in one of a token's names. */
static unsigned verdicts_of(struct rewrite *rewrite, struct matched_name *names, struct use token, size_t name)
{
    size_t entity = original_entity(rewrite, token.entity)->refs[TOKEN_NAMES + name];
    if (names[entity].rows == NULL)
        names[entity].rows = view_names(&rewrite->view, entity);
    if (!name_needs_matching(rewrite, entity))
        return verdict_of(rewrite, &names[entity], 0);
    struct row_set rows = {0};
    mark_rows_of_token(rewrite, token, name, NULL, &rows);
    unsigned verdicts = 0;
    for (size_t row = 0; row < rows.count; row++)
        verdicts |= rows.is_used[row] ? verdict_of(rewrite, &names[entity], row) : 0;
    return verdicts;
}

static struct admitted_rows admitted_rows_of(struct arena *arena, const struct matched_name *name)
{
    size_t *is_admitted = ARENA_NEW(arena, size_t, name->count);
    for (size_t row = 0; row < name->count; row++)
        is_admitted[row] = name->verdicts[row] == ADMITTED;
    return (struct admitted_rows){name->count, is_admitted};
}

/* Returns whether any call is admitted, and sets `part` unless all are. A call's file is its first name that is not
 * empty. */
static bool admits_files(struct rewrite *rewrite, struct matched_name *names, struct use token,
                         struct token_part **part)
{
    const struct entity *entity = original_entity(rewrite, token.entity);
    unsigned verdicts = EMPTY;
    size_t n = 0;
    for (; TOKEN_NAMES + n < entity->ref_count && (verdicts & EMPTY); n++)
        verdicts = (verdicts & ~(unsigned)EMPTY) | verdicts_of(rewrite, names, token, n);
    if (!(verdicts & ADMITTED) || verdicts == ADMITTED)
        return verdicts == ADMITTED;
    if (n > 1)
        rewrite_give_up(rewrite);
    *part = token_part_of(rewrite, token, admitted_rows_of(&rewrite->view.arena, &names[entity->refs[TOKEN_NAMES]]));
    return true;
}

static struct class_symbols select_tokens(struct rewrite *rewrite, struct stream_class *class, bool matches_files)
{
    struct view *view = &rewrite->view;
    size_t entities = rewrite->trace->calls.entity_count;
    view_select(view, class->first);
    struct class_symbols symbols = {
        class, ARENA_NEW(&view->arena, uint64_t, entities), ARENA_NEW(&view->arena, bool, entities),
        arena_array(&view->arena, entities, sizeof(void *)), .rows = ARENA_NEW(&view->arena, struct row_set, entities)};
    struct matched_name *names = ARENA_NEW(&view->arena, struct matched_name, matches_files ? entities : 0);
    if (class->is_admitted)
        symbols.uses = view_uses(view, &symbols.use_count);
    for (const struct use *use = symbols.uses; use < symbols.uses + symbols.use_count; use++) {
        const struct entity *entity = original_entity(rewrite, use->entity);
        symbols.counts[use->entity] = use->count;
        symbols.is_kept[use->entity] =
            entity->type == ENTITY_TOKEN && use->count > 0 && facts_of_token(rewrite, use->entity)->is_admitted &&
            (!matches_files || admits_files(rewrite, names, *use, &symbols.parts[use->entity]));
        for (size_t r = TOKEN_NAMES; symbols.is_kept[use->entity] && r < entity->ref_count; r++)
            mark_rows_of_token(rewrite, *use, r - TOKEN_NAMES, symbols.parts[use->entity],
                               &symbols.rows[entity->refs[r]]);
    }
    size_t host;
    struct slice row = view_stored_series(view, &rewrite->trace->streams->fields[STREAM_HOST], &host);
    struct series series = series_parse(&view->arena, row);
    if (host != 0)
        mark_rows(rewrite, &series, (struct series_range){0, 1, 0}, &symbols.rows[host - 1]);
    return symbols;
}

struct class_symbols class_select(struct rewrite *rewrite, struct stream_class *class)
{
    return select_tokens(rewrite, class, rewrite->analysis->filter->has_pattern);
}

struct class_symbols class_select_any_file(struct rewrite *rewrite, struct stream_class *class)
{
    return select_tokens(rewrite, class, false);
}
