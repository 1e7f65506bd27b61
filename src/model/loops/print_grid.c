/* Prints the process grid, and sets of ranks as conditions on its coordinates. */
#include "model/loops/loop_tree.h"

static const char AXES[] = "xyz";

/* The limits on one coordinate. AT_END has no number. */
enum { LOWEST, HIGHEST, AT_END, PARITY, LIMITS_OF_AXIS, NO_LIMIT = -1 };

struct condition {
    int64_t limits[RONDO_AXES][LIMITS_OF_AXIS];
    int64_t borders;
};

/* Some ranks, and all those from which a condition must pick them. */
struct choice {
    const rondo_grid *grid;
    const int64_t *chosen, *all;
    size_t chosen_count, all_count;
};

static bool holds(const rondo_grid *grid, const struct condition *condition, int64_t rank)
{
    for (int axis = 0; axis < grid->dimensions; axis++) {
        const int64_t *limits = condition->limits[axis];
        int64_t at = grid_coordinate(grid, rank, axis);
        if (at < limits[LOWEST] || (limits[HIGHEST] != NO_LIMIT && at > limits[HIGHEST]) ||
            (limits[AT_END] != NO_LIMIT && at > 0 && at < grid->sizes[axis] - 1) ||
            (limits[PARITY] != NO_LIMIT && at % 2 != limits[PARITY]))
            return false;
    }
    return condition->borders == NO_LIMIT || grid_borders(grid, rank) == condition->borders;
}

static bool picks(const struct choice *choice, const struct condition *condition)
{
    for (size_t i = 0, next = 0; i < choice->all_count; i++) {
        bool is_chosen = next < choice->chosen_count && choice->chosen[next] == choice->all[i];
        if (holds(choice->grid, condition, choice->all[i]) != is_chosen)
            return false;
        next += is_chosen;
    }
    return true;
}

static struct condition always(void)
{
    struct condition condition;
    memset(&condition, NO_LIMIT, sizeof condition);
    return condition;
}

static struct condition tightest_limits(const struct choice *choice)
{
    struct condition condition = always();
    for (int axis = 0; axis < choice->grid->dimensions; axis++) {
        int64_t *limits = condition.limits[axis];
        for (size_t i = 0; i < choice->chosen_count; i++) {
            int64_t at = grid_coordinate(choice->grid, choice->chosen[i], axis);
            limits[PARITY] = i == 0 || limits[PARITY] == at % 2 ? at % 2 : NO_LIMIT;
            limits[AT_END] =
                (i == 0 || limits[AT_END] == 0) && (at == 0 || at == choice->grid->sizes[axis] - 1) ? 0 : NO_LIMIT;
            limits[LOWEST] = i == 0 || at < limits[LOWEST] ? at : limits[LOWEST];
            limits[HIGHEST] = at > limits[HIGHEST] ? at : limits[HIGHEST];
        }
    }
    return condition;
}

/* Drops the limits that make no difference. Returns how many are left. */
static size_t drop_limits(const struct choice *choice, struct condition *condition)
{
    size_t left = 0;
    for (int kind = LIMITS_OF_AXIS; kind-- > 0;) {
        for (int axis = 0; axis < choice->grid->dimensions; axis++) {
            struct condition looser = *condition;
            looser.limits[axis][kind] = NO_LIMIT;
            if (condition->limits[axis][kind] == NO_LIMIT || picks(choice, &looser))
                *condition = looser;
            else
                left++;
        }
    }
    return left;
}

static struct condition has_neighbour(const rondo_grid *grid, int direction)
{
    struct condition condition = always();
    for (int axis = 0; axis < grid->dimensions; axis++) {
        int step = grid->periodic[axis] ? 0 : RONDO_STEP(direction, axis);
        if (step != 0)
            condition.limits[axis][step < 0 ? LOWEST : HIGHEST] = step < 0 ? 1 : grid->sizes[axis] - 2;
    }
    return condition;
}

static bool find_condition(const struct choice *choice, int direction, struct condition *condition)
{
    *condition = direction < 0 ? always() : has_neighbour(choice->grid, direction);
    if (choice->chosen_count < choice->all_count && picks(choice, condition))
        return true;
    struct condition borders = always();
    borders.borders = grid_borders(choice->grid, choice->chosen[0]);
    *condition = tightest_limits(choice);
    size_t limits = picks(choice, condition) ? drop_limits(choice, condition) : SIZE_MAX;
    bool is_plain = limits <= 1;
    for (int axis = 0; axis < choice->grid->dimensions; axis++)
        is_plain &= condition->limits[axis][AT_END] == NO_LIMIT;
    if (!is_plain && picks(choice, &borders)) {
        *condition = borders;
        return true;
    }
    return limits > 0 && limits != SIZE_MAX;
}

/* A limit at the far end is given relative to the size, so that it reads the same on a larger grid. */
static void put_limits(struct printer *printer, const rondo_grid *grid, int axis, const int64_t *limits,
                       const char **separator)
{
    char name = AXES[axis];
    long long last = grid->sizes[axis] - 1;
    for (int kind = 0; kind < LIMITS_OF_AXIS; kind++) {
        long long limit = limits[kind];
        bool is_single = limits[LOWEST] == limits[HIGHEST] && last > 2;
        if (limit == NO_LIMIT || (is_single && kind == LOWEST))
            continue;
        put_text(printer, *separator);
        *separator = " and ";
        if (kind == AT_END)
            put_formatted(printer, "(%c == 0 or %c == n%c-1)", name, name, name);
        else if (kind == PARITY)
            put_formatted(printer, "%c%%2 == %lld", name, limit);
        else if (kind == LOWEST && limit == last && limit > 1)
            put_formatted(printer, "%c == n%c-1", name, name);
        else if (kind == LOWEST)
            put_formatted(printer, "%c > %lld", name, limit - 1);
        else if (limit == last - 1 && !is_single)
            put_formatted(printer, "%c < n%c-1", name, name);
        else if (limit == 0 || is_single)
            put_formatted(printer, "%c == %lld", name, limit);
        else
            put_formatted(printer, "%c < %lld", name, limit + 1);
    }
}

void put_rank_condition(struct printer *printer, struct loops *loops, const struct rank_group *group,
                        const struct cell *within, const int64_t *ranks, size_t count, int direction)
{
    struct choice choice = {&loops->grid, ranks, VECTOR_ITEMS(&loops->arena, &group->ranks, int64_t), count,
                            group->ranks.count};
    if (within != NULL && loops->grid.dimensions > 0) {
        choice.all = cell_ranks(loops, group, within);
        choice.all_count = within->member_count;
    }
    struct condition condition;
    bool is_found = loops->grid.dimensions > 0 && find_condition(&choice, direction, &condition);
    /* One rank reads best by its number, unless it is the only one inside the grid. */
    bool is_inside = is_found && condition.borders == 0;
    if (!is_found || (count == 1 && direction < 0 && !is_inside)) {
        put_text(printer, "on ");
        put_ranks(printer, rank_list_of(loops, ranks, count));
        return;
    }
    const char *separator = "if ";
    for (int axis = 0; axis < loops->grid.dimensions; axis++)
        put_limits(printer, &loops->grid, axis, condition.limits[axis], &separator);
    if (condition.borders != NO_LIMIT)
        put_formatted(printer, "if borders == %d", (int)condition.borders);
}

void put_process_grid(struct printer *printer, const struct loops *loops)
{
    static const char *const RANKS[] = {"x", "x*ny + y", "(x*ny + y)*nz + z"};
    const rondo_grid *grid = &loops->grid;
    if (grid->dimensions == 0)
        return;
    for (int axis = 0; axis < grid->dimensions; axis++)
        put_formatted(printer, "%s n%c = %lld", axis == 0 ? "grid:" : ",", AXES[axis], (long long)grid->sizes[axis]);
    put_formatted(printer, "; rank = %s", RANKS[grid->dimensions - 1]);
    const char *separator = "; periodic in ";
    for (int axis = 0; axis < grid->dimensions; axis++) {
        if (grid->periodic[axis]) {
            put_formatted(printer, "%s%c", separator, AXES[axis]);
            separator = ", ";
        }
    }
    bool has_inside = false;
    for (int axis = 0; axis < grid->dimensions; axis++)
        has_inside |= !grid->periodic[axis] && grid->sizes[axis] > 2;
    put_text(printer, loops->has_null_peers ? "\nA peer outside the grid is MPI_PROC_NULL." : "");
    put_text(printer, has_inside ? "\nborders is the number of axes on which a rank lacks a neighbour." : "");
    put_text(printer, "\n\n");
}
