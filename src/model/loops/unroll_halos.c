/* Unrolls the loops over a rank's neighbours, so that ranks with different neighbours can be aligned by direction.
 *
 * The result is a new tree for the selected stream. A copy of a line reads the part of the original's values in which
 * the unrolled loop's variable is fixed. Loops that run once are dissolved, as a rank with one neighbour has none. */
#include "format/constants.h"
#include "model/loops/loop_tree.h"

enum { LONGEST_ROLLED = 8, MOST_UNROLLED_LINES = 4096 };

/* The variable of an original loop is `offset + step * v`, where v is the variable of the new loop at `level`. */
struct binding {
    uint64_t offset, step, level;
};

struct unroller {
    struct loops *loops;
    struct line *next, *end; /* room for the new lines */
    bool may_unroll;
    size_t open_copies;
    struct binding bindings[LOOP_LEVELS];
};

static struct space bound_space(const struct unroller *unroller, const struct line *line)
{
    struct space space = line->space;
    if (space.is_range_only)
        return space;
    space.axes = ARENA_NEW(&unroller->loops->work, struct axis, line->space.axis_count);
    space.axis_count = 0;
    space.counts_runs &= unroller->open_copies == 0;
    uint64_t extent = 0;
    for (size_t i = 0; i < line->space.axis_count; i++) {
        struct axis axis = line->space.axes[i];
        if (axis.level < LOOP_LEVELS) {
            const struct binding *binding = &unroller->bindings[axis.level];
            space.first += binding->offset * axis.stride;
            axis = (struct axis){binding->level, axis.count / larger(1, binding->step), axis.stride * binding->step};
        } else if (unroller->open_copies > 0) {
            axis.level = LEVEL_HIDDEN;
        }
        if (axis.count > 1)
            space.axes[space.axis_count++] = axis;
        extent += (axis.count - 1) * axis.stride;
    }
    space.last = space.first + extent;
    return space;
}

/* Returns how many trips of a loop make one exchange, or 1 if the loop should stay as it is. */
static uint64_t copies_of(struct unroller *unroller, const struct line *loop, uint64_t level)
{
    struct loops *loops = unroller->loops;
    uint64_t copies = 1;
    for (const struct line *call = loop; call < loop->end; call = call->trips == NULL ? call->end : call + 1) {
        uint32_t params = call->is_call && call->trips != NULL ? loops_halo_params(loops, call->entity) : 0;
        if (params == 0)
            continue;
        struct space space = bound_space(unroller, call);
        for (; params != 0; params &= params - 1) {
            const struct series *peers = loops_param_series(loops, call->entity, (size_t)__builtin_ctz(params));
            copies = common_period(copies, larger(1, period_along(peers, &space, level)), loop->fixed_trips);
        }
    }
    /* If all ranks have all neighbours, a short list of directions reads better than copies. */
    bool has_borders = grid_borders(&loops->grid, 0) > 0;
    return copies <= LONGEST_EXCHANGE && (has_borders || copies > LONGEST_ROLLED) ? copies : 1;
}

static int8_t direction_of(struct loops *loops, const struct line *call, int param)
{
    struct formula code = formula_fit(loops_param_series(loops, call->entity, (size_t)param), &call->space);
    if (!formula_is_constant(&code))
        return DIRECTION_NONE;
    int64_t peer = peer_decode(code.constant, place_of(loops->view.rank, loops->trace->info.ranks));
    return (int8_t)(peer == CODE_PROC_NULL ? DIRECTION_ANY : grid_direction(&loops->grid, loops->view.rank, peer));
}

static struct line *add_line(struct unroller *unroller, const struct line *original, struct line *parent,
                             const struct formula *trips)
{
    struct line *line = unroller->next++;
    *line = (struct line){.entity = original->entity,
                          .level = parent == NULL ? 0 : parent->level + 1,
                          .directions = {DIRECTION_ANY, DIRECTION_ANY},
                          .parent = parent,
                          .end = unroller->next,
                          .original = original,
                          .trips = trips};
    return line;
}

static void add_call(struct unroller *unroller, const struct line *original, struct line *parent,
                     const struct formula *trips)
{
    struct line *call = add_line(unroller, original, parent, trips);
    call->is_call = true;
    call->space = bound_space(unroller, original);
    uint32_t params = loops_halo_params(unroller->loops, call->entity);
    for (size_t i = 0; i < COUNT_OF(call->directions) && params != 0; i++, params &= params - 1)
        call->directions[i] = direction_of(unroller->loops, call, __builtin_ctz(params));
}

/* The other calls of one trip, such as MPI_Pack and MPI_Wait, serve the same neighbour. */
static void share_direction(struct line *first, const struct line *end)
{
    const struct line *directed = first;
    while (directed < end && directed->directions[0] < 0)
        directed++;
    for (struct line *line = first; directed < end && line < end; line++)
        if (line->served == 0)
            line->served = (int8_t)(1 + directed->directions[0]);
}

static bool copy_lines(struct unroller *unroller, const struct line *first, const struct line *end,
                       struct line *parent);

static bool copy_trips(struct unroller *unroller, const struct line *line, struct line *parent, uint64_t copies)
{
    bool fits = true;
    unroller->open_copies += copies > 1;
    for (uint64_t trip = 0; fits && trip < copies; trip++) {
        struct line *first = unroller->next;
        unroller->bindings[line->level].offset = trip;
        if (line->is_call && (fits = unroller->next < unroller->end))
            add_call(unroller, line, parent, loops_constant(unroller->loops, 1));
        else if (fits)
            fits = copy_lines(unroller, line + 1, line->end, parent);
        if (copies > 1)
            share_direction(first, unroller->next);
    }
    unroller->open_copies -= copies > 1;
    return fits;
}

static bool copy_line(struct unroller *unroller, const struct line *line, struct line *parent,
                      const struct formula *trips)
{
    uint64_t level = parent == NULL ? 0 : parent->level + 1;
    unroller->bindings[line->level] = (struct binding){0, 1, level};
    for (const struct line *inner = line + 1; inner < line->end; inner++)
        unroller->bindings[inner->level] = (struct binding){0, 1, LEVEL_HIDDEN};
    uint64_t copies = unroller->may_unroll && line->fixed_trips > 1 ? copies_of(unroller, line, level) : 1;
    if (line->is_call && copies == 1) {
        add_call(unroller, line, parent, trips);
        return true;
    }
    unroller->bindings[line->level].step = copies;
    if (copies > 1)
        trips = loops_constant(unroller->loops, (int64_t)(line->fixed_trips / copies));
    if (formula_is_constant(trips) && trips->constant == 1)
        return copy_trips(unroller, line, parent, copies);
    struct line *loop = add_line(unroller, line, parent, trips);
    bool fits = copy_trips(unroller, line, loop, copies);
    loop->end = unroller->next;
    return fits;
}

/* Returns false if there is no room. */
static bool copy_lines(struct unroller *unroller, const struct line *first, const struct line *end, struct line *parent)
{
    struct loops *loops = unroller->loops;
    for (const struct line *line = first; line < end; line = line->end) {
        const struct formula *trips = line->trips;
        if (trips != NULL && line->fixed_trips == 0) {
            struct space space = counts_space(line, bound_space(unroller, line->parent));
            trips = loops_trips(loops, formula_fit(loops_series(loops, line->parent->entity, line->position), &space));
        }
        if (trips != NULL && (unroller->next == unroller->end || !copy_line(unroller, line, parent, trips)))
            return false;
    }
    return true;
}

struct tree loops_unroll_halos(struct loops *loops, const struct tree *tree)
{
    size_t room = larger(tree->line_count, smaller(tree->line_count * LONGEST_EXCHANGE, MOST_UNROLLED_LINES));
    struct line *lines = ARENA_NEW(&loops->work, struct line, room);
    struct unroller unroller = {loops, lines, lines + room, .may_unroll = true};
    if (!copy_lines(&unroller, tree->lines, tree->lines + tree->line_count, NULL)) {
        unroller = (struct unroller){loops, lines, lines + room, .may_unroll = false};
        copy_lines(&unroller, tree->lines, tree->lines + tree->line_count, NULL);
    }
    return (struct tree){.root = tree->root, .line_count = (size_t)(unroller.next - lines), .lines = lines};
}
