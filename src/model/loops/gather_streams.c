/* Builds the rank groups of a trace from its streams.
 *
 * A short stream gets its entries at once, and may share them with similar streams. A long one is only noted. Its root
 * is cut into parts, which get their entries one at a time, so memory does not grow with the length of a stream. */
#include "format/reader_limits.h"
#include "model/loops/loop_tree.h"

enum {
    MOST_ALIGNED_LINES = 2048,
    MOST_KEPT_BYTES = 48 << 20, /* after that, all new roots are treated as long */
    MOST_PART_LINES = 8192,
    FEWEST_PART_LINES = 256,
    PART_SAMPLES = 1 << 16, /* lines times streams */
};

/* What is known about the streams that have one root, one thread and one number. */
struct known_root {
    struct tree tree;         /* unless it is long */
    struct rank_group *whole; /* if it is long */
};

/* An unrolled tree without its values. */
struct known_shape {
    struct rank_group *group;
    size_t line_count;
    struct shape_line {
        uint32_t entity;
        uint8_t level, is_call;
        int8_t directions[2];
    } * lines;
    struct entry **entries;
};

static uint64_t selected_key(const struct loops *loops, uint64_t key)
{
    return hash_pair(hash_pair(key, (uint64_t)loops->selected.thread), loops->selected.number);
}

static struct known_root *known_root(struct loops *loops)
{
    struct arena *arena = &loops->arena;
    size_t root = loops->view.root, positions = loops->trace->calls.entities[root].ref_count;
    uint64_t key = selected_key(loops, root);
    if (table_get(arena, &loops->roots, key) != 0)
        return arena_at(arena, (ref)table_get(arena, &loops->roots, key));
    struct known_root *known = ARENA_NEW(arena, struct known_root, 1);
    table_put(arena, &loops->roots, key, arena_ref(arena, known));
    if (arena->used < MOST_KEPT_BYTES && loops_line_count(loops, root, 0, positions) <= MOST_ALIGNED_LINES) {
        known->tree = loops_unfold(loops, arena, root, 0, positions);
        return known;
    }
    known->whole = ARENA_NEW(arena, struct rank_group, 1);
    *known->whole = (struct rank_group){.stream = loops->selected, .whole = known->whole, .root = root};
    return known;
}

static bool has_shape(const struct known_shape *shape, const struct shape_line *lines, size_t count)
{
    return shape->line_count == count && memcmp(shape->lines, lines, count * sizeof *lines) == 0;
}

/* Gives an unrolled tree the group and entries of an earlier one with the same shape, or else aligns it. */
static void align_shape(struct loops *loops, struct tree *tree)
{
    struct arena *arena = &loops->arena;
    size_t count = tree->line_count;
    struct shape_line *lines = ARENA_NEW(&loops->work, struct shape_line, count);
    for (size_t i = 0; i < count; i++) {
        const struct line *line = &tree->lines[i];
        lines[i] = (struct shape_line){
            (uint32_t)line->entity, (uint8_t)line->level, line->is_call, {line->directions[0], line->directions[1]}};
    }
    uint64_t key = selected_key(loops, hash_bytes(lines, count * sizeof *lines, 0)), found;
    while ((found = table_get(arena, &loops->shapes, key)) != 0 &&
           !has_shape(arena_at(arena, (ref)found), lines, count))
        key = table_next(key);
    if (found != 0) {
        const struct known_shape *shape = arena_at(arena, (ref)found);
        tree->group = shape->group;
        for (size_t i = 0; i < count; i++)
            tree->lines[i].entry = shape->entries[i];
        return;
    }
    loops_align(loops, tree);
    struct known_shape shape = {tree->group, count, arena_copy(arena, lines, count * sizeof *lines),
                                ARENA_NEW(arena, struct entry *, count)};
    for (size_t i = 0; i < count; i++)
        shape.entries[i] = tree->lines[i].entry;
    table_put(arena, &loops->shapes, key, arena_ref(arena, arena_copy(arena, &shape, sizeof shape)));
}

/* Returns the tree of a short stream, with its lines placed and aligned. */
static struct tree aligned_tree(struct loops *loops, struct tree *folded)
{
    loops_place_lines(loops, folded);
    if (loops->grid.dimensions == 0) {
        if (folded->group == NULL)
            loops_align(loops, folded);
        return *folded;
    }
    struct tree split = loops_split_halos(loops, *folded), unrolled = loops_unroll_halos(loops, &split);
    loops_reroll(loops, &unrolled);
    align_shape(loops, &unrolled);
    return unrolled;
}

static void add_stream(struct loops *loops)
{
    if (loops->filter.rank != NULL && !loops->filter.rank(loops->view.rank, loops->filter.context))
        return;
    struct known_root *known = known_root(loops);
    struct rank_group *group = known->whole;
    if (group != NULL) {
        *VECTOR_PUSH(&loops->arena, &group->streams, uint64_t) = loops->view.stream;
    } else {
        struct tree tree = aligned_tree(loops, &known->tree);
        group = tree.group;
        if (!loops_gather(loops, &tree, group->ranks.count))
            return;
    }
    *VECTOR_PUSH(&loops->arena, &group->ranks, int64_t) = loops->view.rank;
    if (group->ranks.count == 1) {
        *(loops->last_group == NULL ? &loops->first_group : &loops->last_group->next) = group;
        loops->last_group = group;
    }
}

/* Aligns the rank in the middle of the grid, and then its corners. The middle has all neighbours, and so fixes their
 * order. A peer that is MPI_PROC_NULL learns its direction from these ranks. */
static void align_landmarks(struct loops *loops)
{
    const rondo_grid *grid = &loops->grid;
    struct vector streams = {0};
    for (int corner = -1; corner < 1 << grid->dimensions; corner++) {
        int64_t rank = 0;
        for (int axis = 0; axis < grid->dimensions; axis++)
            rank += grid_stride(grid, axis) *
                    (corner < 0 ? grid->sizes[axis] / 2 : (corner >> axis & 1) * (grid->sizes[axis] - 1));
        view_list_streams(&loops->view, rank, -1, &streams);
        loops_select(loops, VECTOR_ITEMS(&loops->view.lasting, &streams, struct listed_stream)->stream);
        loops->selected = (struct thread_stream){loops->view.thread, 0};
        struct known_root *known = known_root(loops);
        if (known->whole == NULL)
            aligned_tree(loops, &known->tree);
    }
}

static void add_streams(struct loops *loops)
{
    /* No rank may join a rank group twice, so each of a thread's streams needs a number of its own. Those of tails
     * (late calls) start at 2^31, and those of a rank's second tail continue after all that the rank has used. */
    uint32_t first_number = 0, streams_of_rank = 0;
    const struct rank_boxes *boxes = &loops->boxes;
    uint64_t count = boxes->is_sampled ? boxes->stream_count : loops->trace->calls.streams;
    for (uint64_t i = 0; i < count; i++, streams_of_rank++) {
        uint64_t stream = boxes->is_sampled ? boxes->streams[i] : i, first_tail = loops->trace->first_tail;
        int64_t last_rank = i == 0 || (stream >= first_tail && loops->view.stream < first_tail) ? -1 : loops->view.rank;
        loops_select(loops, stream);
        if (loops->view.rank < last_rank)
            arena_fail_damaged(&loops->view.arena);
        if (loops->view.rank > last_rank)
            first_number = streams_of_rank = stream < loops->trace->first_tail ? 0 : 1U << 31;
        else if (loops->view.thread < loops->selected.thread)
            first_number = streams_of_rank;
        if (loops->view.rank == last_rank && loops->view.thread == loops->selected.thread)
            loops->selected.number++;
        else
            loops->selected = (struct thread_stream){loops->view.thread, first_number};
        add_stream(loops);
    }
}

/* Makes a long group its own first part, and returns its last part. */
static struct rank_group *cut_into_parts(struct loops *loops, struct rank_group *part)
{
    size_t lines = larger(FEWEST_PART_LINES, smaller(MOST_PART_LINES, PART_SAMPLES / part->ranks.count));
    while ((part->end = loops_root_cut(loops, part->root, part->first, lines)) <
           loops->trace->calls.entities[part->root].ref_count) {
        part = part->next = arena_copy(&loops->arena, part, sizeof *part);
        part->first = part->end;
    }
    return part;
}

void loops_gather_streams(struct loops *loops)
{
    loops->cells = &loops->arena;
    loops_measure_symbols(loops);
    loops_find_grid(loops);
    if (loops->grid.dimensions > 0)
        align_landmarks(loops);
    add_streams(loops);
    for (struct rank_group *group = loops->first_group; group != NULL; group = group->next)
        if (group->root != 0)
            group = loops->last_group = cut_into_parts(loops, group);
}

void loops_load(struct loops *loops, const struct rank_group *group)
{
    loops->cells = group->root == 0 ? &loops->arena : &loops->part;
    if (group->root == 0 || group == loops->loaded)
        return;
    if (loops->loaded != NULL)
        loops->loaded->entries = NULL;
    /* Callers see groups as constant, since loading changes nothing that they mean. */
    struct rank_group *part = loops->loaded = arena_at(&loops->arena, arena_ref(&loops->arena, group));
    arena_reset(&loops->part);
    loops->formulas = (struct table){0};
    struct tree tree = loops_unfold(loops, &loops->part, part->root, part->first, part->end);
    part->entry_count = part->call_count = 0;
    loops_copy_tree(loops, part, &tree);
    for (size_t member = 0; member < part->streams.count; member++) {
        uint64_t stream = VECTOR_ITEMS(&loops->arena, &part->streams, uint64_t)[member];
        if (stream != loops->view.stream)
            loops_select(loops, stream);
        loops_place_lines(loops, &tree);
        loops_gather(loops, &tree, member);
    }
}

bool loops_open(struct loops *loops, const rondo_trace *trace, const rondo_loop_filter *filter)
{
    *loops = (struct loops){.trace = trace, .filter = filter == NULL ? (rondo_loop_filter){0} : *filter};
    bool is_open = view_open(&loops->view, trace, NULL);
    struct arena *arenas[] = {&loops->arena, &loops->scratch, &loops->work, &loops->part};
    for (size_t i = 0; is_open && i < COUNT_OF(arenas); i++) {
        is_open = arena_open(arenas[i], false);
        arenas[i]->limit = memory_limit(MEMORY_FOR_LISTING, trace->info.bytes_total);
        arenas[i]->escape = &loops->jump;
    }
    return is_open;
}

const char *loops_error(const struct loops *loops)
{
    const struct arena *arenas[] = {&loops->arena, &loops->scratch, &loops->work, &loops->part};
    for (size_t i = 0; i < COUNT_OF(arenas); i++)
        if (arenas[i]->error != NULL)
            return arenas[i]->error;
    return view_error(&loops->view);
}

void loops_close(struct loops *loops)
{
    arena_close(&loops->part);
    arena_close(&loops->work);
    arena_close(&loops->scratch);
    arena_close(&loops->arena);
    view_close(&loops->view);
}
