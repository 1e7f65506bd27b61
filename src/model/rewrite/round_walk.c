#include "model/rewrite/round_walk.h"

/* A loop at the top level may hold much of the time in few calls, so it is divided whatever its share of the calls. */
enum { FEWEST_ROUNDS = 4, PARTS_OF_OUTER_LOOP = 32 };

/* A reader with room for its frames, and the number of those. */
struct counted_reader {
    struct series_reader reader;
    size_t frame_count;
    bool is_constant;
};

/* Copies of the readers at the start of a round. */
struct marks {
    struct series_reader *readers;
    uint64_t position;
};

/* The readers within a symbol whose values change. A symbol never runs within itself, so one set of marks serves. */
struct round_search {
    size_t count;
    struct counted_reader **readers;
    struct marks single, period;
};

static struct series_reader *reader_of(struct view *view, struct series series)
{
    struct counted_reader *counted = ARENA_NEW(&view->arena, struct counted_reader, 1);
    series_read(&view->arena, &series, &counted->reader);
    counted->frame_count = series.depth + 1;
    counted->is_constant = series_is_constant(&series);
    return &counted->reader;
}

static const struct entity *entity_of(const struct round_walk *walk, const struct round_symbol *symbol)
{
    return &walk->view->trace->calls.entities[symbol->entity];
}

static struct round_symbol *symbol_of(struct round_walk *walk, size_t index)
{
    if (walk->symbols[index] != NULL)
        return walk->symbols[index];
    struct arena *arena = &walk->view->arena;
    const struct entity *entity = &walk->view->trace->calls.entities[index];
    struct round_symbol *symbol = walk->symbols[index] = ARENA_NEW(arena, struct round_symbol, 1);
    symbol->entity = index;
    symbol->is_token = entity->type == ENTITY_TOKEN;
    symbol->readers = arena_array(arena, entity->field_count, sizeof(void *));
    symbol->symbols = arena_array(arena, symbol->is_token ? 0 : entity->ref_count, sizeof(void *));
    uint64_t watched = symbol->is_token && walk->watched_columns != NULL ? walk->watched_columns(walk, index) : 0;
    for (size_t f = 0; f < entity->field_count; f++)
        if (!symbol->is_token || (watched >> f & 1))
            symbol->readers[f] = reader_of(walk->view, view_series(walk->view, index, f));
    const struct series *selector = symbol->is_token && walk->selector != NULL ? walk->selector(walk, index) : NULL;
    symbol->selector = selector == NULL ? NULL : reader_of(walk->view, *selector);
    return symbol;
}

static void list_readers(struct round_walk *walk, const struct round_symbol *symbol, struct table *seen,
                         struct vector *found)
{
    struct arena *arena = &walk->view->arena;
    const struct entity *entity = entity_of(walk, symbol);
    for (size_t f = 0; f <= entity->field_count; f++) {
        struct counted_reader *counted =
            (struct counted_reader *)(f < entity->field_count ? symbol->readers[f] : symbol->selector);
        if (counted != NULL && !counted->is_constant)
            *VECTOR_PUSH(arena, found, struct counted_reader *) = counted;
    }
    for (size_t r = 0; !symbol->is_token && r < entity->ref_count; r++) {
        if (table_get(arena, seen, entity->refs[r]) != 0)
            continue;
        table_put(arena, seen, entity->refs[r], 1);
        list_readers(walk, symbol_of(walk, entity->refs[r]), seen, found);
    }
}

static struct marks new_marks(struct arena *arena, const struct round_search *search)
{
    struct marks marks = {.readers = ARENA_NEW(arena, struct series_reader, search->count)};
    for (size_t i = 0; i < search->count; i++)
        marks.readers[i].frames = ARENA_NEW(arena, struct series_frame, search->readers[i]->frame_count);
    return marks;
}

static struct round_search *search_of(struct round_walk *walk, struct round_symbol *symbol)
{
    if (symbol->search != NULL)
        return symbol->search;
    struct arena *arena = &walk->view->arena;
    struct vector found = {0};
    list_readers(walk, symbol, &(struct table){0}, &found);
    struct round_search *search = symbol->search = ARENA_NEW(arena, struct round_search, 1);
    search->count = found.count;
    search->readers = VECTOR_ITEMS(arena, &found, struct counted_reader *);
    search->single = new_marks(arena, search);
    search->period = new_marks(arena, search);
    return search;
}

static void set_marks(const struct round_walk *walk, const struct round_search *search, struct marks *marks)
{
    marks->position = walk->position;
    for (size_t i = 0; i < search->count; i++) {
        const struct series_reader *reader = &search->readers[i]->reader;
        struct series_frame *frames = marks->readers[i].frames;
        marks->readers[i] = *reader;
        marks->readers[i].frames = memcpy(frames, reader->frames, (reader->depth + 1) * sizeof *frames);
    }
}

/* Returns how many more times the values read since the mark follow. Unlike series_rounds_ahead(), it also finds rounds
 * that end within a block or an inner repeat. */
static uint64_t rounds_ahead(const struct series_reader *mark, const struct series_reader *reader)
{
    uint64_t period = reader->index - mark->index;
    if (period == 0)
        return reader->left == mark->left ? UINT64_MAX
               : reader->delta == 0       ? reader->left / (mark->left - reader->left)
                                          : 0;
    if (reader->value != mark->value || reader->op != mark->op || reader->depth != mark->depth ||
        reader->left != mark->left || reader->delta != mark->delta || reader->in_block != mark->in_block ||
        reader->block_left != mark->block_left)
        return 0;
    uint64_t reached = reader->index + reader->block_left + (reader->in_block > 0);
    for (size_t depth = reader->depth; depth > 0; depth--) {
        struct series_frame now = reader->frames[depth], then = mark->frames[depth];
        if (now.op != then.op || (now.end != then.end && now.end != then.end + period))
            return 0;
        if (now.end == then.end)
            return now.end > reached ? (now.end - reached) / period : 0;
        reached = larger(reached, now.end);
    }
    return 0;
}

static void skip_rounds(const struct series_reader *mark, struct series_reader *reader, uint64_t rounds)
{
    uint64_t skipped = rounds * (reader->index - mark->index);
    for (size_t depth = reader->depth; skipped > 0 && reader->frames[depth].end != mark->frames[depth].end; depth--)
        reader->frames[depth].end += skipped;
    series_skip_rounds(mark, reader, rounds);
}

static uint64_t common_rounds(const struct round_search *search, const struct marks *marks, uint64_t most)
{
    for (size_t i = 0; i < search->count && most >= FEWEST_ROUNDS; i++)
        most = smaller(most, rounds_ahead(&marks->readers[i], &search->readers[i]->reader));
    return most >= FEWEST_ROUNDS ? most : 0;
}

static void run_symbol(struct round_walk *walk, struct round_symbol *symbol, uint64_t count);

static void run_position(struct round_walk *walk, struct round_symbol *loop, size_t position, int64_t count)
{
    if (count < 0)
        arena_fail_damaged(&walk->view->arena);
    if (count == 0)
        return;
    if (loop->symbols[position] == NULL)
        loop->symbols[position] = symbol_of(walk, entity_of(walk, loop)->refs[position]);
    run_symbol(walk, loop->symbols[position], (uint64_t)count);
    if (walk->end_position != NULL)
        walk->end_position(walk, loop, position);
}

static void run_once(struct round_walk *walk, struct round_symbol *symbol)
{
    uint64_t before = walk->position;
    if (symbol->is_token) {
        walk->call(walk, symbol);
        walk->position += walk->weight;
    } else {
        walk->depth++;
        for (size_t r = 0, count = entity_of(walk, symbol)->ref_count; r < count; r++)
            run_position(walk, symbol, r, series_next(symbol->readers[r]));
        walk->depth--;
        if (walk->end_iteration != NULL)
            walk->end_iteration(walk, symbol);
    }
    /* No recorder writes an iteration without calls. */
    if (walk->position == before || walk->position > INT64_MAX)
        arena_fail_damaged(&walk->view->arena);
}

/* Rounds that are known to follow, like the one since the marks. */
struct rounds {
    struct round_symbol *symbol;
    struct marks *marks;
    uint64_t length, count;
};

static uint64_t run_stretch(struct round_walk *walk, struct round_symbol *symbol, uint64_t most);

static void run_round(struct round_walk *walk, const struct rounds *rounds)
{
    for (uint64_t left = rounds->length; left > 0;)
        left -= run_stretch(walk, rounds->symbol, left);
}

static void run_weighted_round(struct round_walk *walk, const struct rounds *rounds, uint64_t weight)
{
    const struct round_search *search = rounds->symbol->search;
    uint64_t outer = walk->weight;
    set_marks(walk, search, rounds->marks);
    walk->weight *= weight;
    walk->level++;
    if (walk->begin_rounds != NULL)
        walk->begin_rounds(walk);
    run_round(walk, rounds);
    walk->weight = outer;
    walk->level--;
    if (walk->end_rounds != NULL)
        walk->end_rounds(walk, weight);
    for (size_t i = 0; i < search->count; i++)
        skip_rounds(&rounds->marks->readers[i], &search->readers[i]->reader, weight - 1);
}

static void run_rounds(struct round_walk *walk, struct rounds rounds)
{
    uint64_t calls = larger(walk->position - rounds.marks->position, 1), most = UINT64_MAX;
    if (rounds.count > (INT64_MAX - walk->position) / calls)
        arena_fail_damaged(&walk->view->arena);
    if (walk->level == 0 && walk->most_calls > 0)
        most = smaller(walk->most_calls / calls, walk->depth == 0 ? rounds.count / PARTS_OF_OUTER_LOOP : most);
    for (uint64_t weight; rounds.count > 0; rounds.count -= weight) {
        weight = smaller(rounds.count, most);
        if (walk->level == 0)
            weight = larger(1, smaller(weight, (larger(walk->stop, walk->position) - walk->position) / calls));
        if (weight > 1)
            run_weighted_round(walk, &rounds, weight);
        else
            run_round(walk, &rounds);
    }
}

/* Runs a symbol once, and then as often as it will do just the same. Returns how often it ran. */
static uint64_t run_stretch(struct round_walk *walk, struct round_symbol *symbol, uint64_t most)
{
    if (most <= FEWEST_ROUNDS) {
        run_once(walk, symbol);
        return 1;
    }
    struct round_search *search = search_of(walk, symbol);
    set_marks(walk, search, &search->single);
    run_once(walk, symbol);
    uint64_t count = common_rounds(search, &search->single, most - 1);
    if (count > 0)
        run_rounds(walk, (struct rounds){symbol, &search->single, 1, count});
    return 1 + count;
}

/* Finds longer rounds by Brent's method: the marks move on after 1, 2, 4 and more stretches. */
static void run_symbol(struct round_walk *walk, struct round_symbol *symbol, uint64_t count)
{
    for (uint64_t patience = 1; count / 2 > FEWEST_ROUNDS; patience *= 2) {
        struct round_search *search = search_of(walk, symbol);
        set_marks(walk, search, &search->period);
        uint64_t length = 0, rounds = 0;
        for (uint64_t step = 0; step < patience && rounds == 0 && length < count; step++) {
            length += run_stretch(walk, symbol, count - length);
            rounds = common_rounds(search, &search->period, (count - length) / length);
        }
        if (rounds > 0)
            run_rounds(walk, (struct rounds){symbol, &search->period, length, rounds});
        count -= (1 + rounds) * length;
        patience = smaller(patience, count);
    }
    while (count > 0)
        count -= run_stretch(walk, symbol, count);
}

void round_walk_run(struct round_walk *walk)
{
    struct view *view = walk->view;
    walk->weight = 1;
    walk->position = walk->level = walk->depth = 0;
    walk->symbols = arena_array(&view->arena, view->trace->calls.entity_count, sizeof(void *));
    struct round_symbol *root = symbol_of(walk, view->root);
    for (size_t r = 0; r < entity_of(walk, root)->ref_count; r++)
        run_position(walk, root, r, series_next(root->readers[0]));
}
