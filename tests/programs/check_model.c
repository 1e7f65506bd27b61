/* Checks all that <rondo/model.h> says about a trace against the calls that a cursor yields.
 * Usage: check_model TRACE
 *
 * Runs each rank's nodes as a program. Where a trip count has no exact formula, it searches for one within the stated
 * range that fits the calls. Prints how many values were exact, how many only bounded, and how many unknown. */
#include <inttypes.h>
#include <rondo/model.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RETRIES = 20000000, CALLS_AT_ONCE = 200000 };

struct recorded {
    size_t token, count;
    rondo_arg *args;
};

struct thread {
    int64_t rank;
    int number;
    size_t count, next;
    struct recorded *calls;
};

/* A place in the run of one top-level node. */
struct state {
    size_t level, call, changes;
    struct {
        const rondo_node *node;
        uint64_t trip, least, most;
        size_t trip_start;
    } frames[RONDO_LEVELS];
};

static rondo_model *model;
static int64_t rank;
static uint64_t exact, bounded, unknown;
static uint64_t *counters; /* for each node, how often it was reached and how many calls it made */
static size_t *changes, change_count, change_room;
static size_t furthest;
static char complaint[512];

static void *checked(void *pointer)
{
    if (pointer == NULL) {
        fputs("check_model: out of memory\n", stderr);
        exit(2);
    }
    return pointer;
}

/* Makes room for one more item. */
static void *grow(void *items, size_t count, size_t *room, size_t size)
{
    return count < *room ? items : checked(realloc(items, (*room = 2 * count + 16) * size));
}

static void *copy_of(const void *data, size_t size)
{
    return memcpy(checked(malloc(size + 1)), data, size);
}

static struct recorded record(const rondo_call *call)
{
    size_t count = call->function->param_count;
    rondo_arg *args = count == 0 ? NULL : copy_of(call->args, count * sizeof *args);
    for (size_t i = 0; i < count; i++) {
        const rondo_param *param = &call->function->params[i];
        bool has_items = param->is_array && args[i].items != NULL && args[i].value > 0;
        args[i].items = has_items ? copy_of(args[i].items, (size_t)args[i].value * param->width * 8) : NULL;
        args[i].text = args[i].text == NULL ? NULL : copy_of(args[i].text, strlen(args[i].text) + 1);
    }
    return (struct recorded){call->token, count, args};
}

static bool complain(size_t call, const rondo_node *node, const char *what, int64_t actual)
{
    if (call >= furthest)
        snprintf(complaint, sizeof complaint, "call %zu, %s: %s is %" PRId64, call, node->function->name, what, actual);
    furthest = call > furthest ? call : furthest;
    return false;
}

static bool agrees(const rondo_value *value, const rondo_point *point, int64_t actual)
{
    const rondo_formula *formula = value == NULL ? NULL : rondo_value_formula(value, rank);
    int64_t claimed;
    if (formula != NULL && rondo_value_at(value, point, &claimed)) {
        exact++;
        return claimed == actual;
    }
    if (formula != NULL && formula->form == RONDO_RANGE) {
        bounded++;
        return actual >= formula->constant && actual <= formula->highest;
    }
    unknown += value != NULL;
    /* Only a peer in another communicator may have a formula and still no value. */
    return formula == NULL || formula->form != RONDO_EXACT;
}

/* The path must be its pattern, with the numbers that their formulas give. */
static bool numbers_agree(const rondo_node *node, size_t param, const rondo_point *point, const char *path)
{
    const char *pattern = rondo_node_pattern(model, node, param);
    if (pattern == NULL || strchr(pattern, '?') != NULL || strchr(path, '#') != NULL)
        return true;
    for (size_t index = 0; *pattern != '\0'; pattern++) {
        char *end;
        if (*pattern != '#') {
            if (*pattern != *path++)
                return false;
        } else if (pattern[1] == '#') {
            return true;
        } else if (agrees(rondo_node_path_number(model, node, param, index++), point, strtoll(path, &end, 10))) {
            path = end;
        } else {
            return false;
        }
    }
    return *path == '\0';
}

static bool call_agrees(const rondo_node *node, const struct thread *thread, size_t call, rondo_point point)
{
    if (call == thread->count || thread->calls[call].token != node->token)
        return call > furthest &&
               complain(call, node, "the token", call == thread->count ? -1 : (int64_t)thread->calls[call].token);
    for (size_t i = 0; i < node->function->param_count; i++) {
        const rondo_arg *arg = &thread->calls[call].args[i];
        const char *name = node->function->params[i].name, *text = rondo_node_text_at(model, node, i, &point);
        exact += text != NULL;
        if ((text != NULL && (arg->text == NULL || strcmp(text, arg->text) != 0)) ||
            (arg->text != NULL && !numbers_agree(node, i, &point, arg->text)) ||
            !agrees(rondo_node_param(model, node, i), &point, arg->value))
            return complain(call, node, name, arg->value);
        for (point.item = 0; arg->items != NULL && point.item < (uint64_t)arg->value; point.item++)
            if (!agrees(rondo_node_item(model, node, i, point.item), &point, arg->items[point.item]))
                return complain(call, node, name, arg->items[point.item]);
    }
    return true;
}

/* Returns the point of a state, and counts one more run in a way that can be undone. */
static rondo_point point_of(struct state *state, uint64_t *iterations, size_t counter)
{
    for (size_t level = 0; level <= state->level; level++)
        iterations[level] = state->frames[level].trip;
    changes = grow(changes, change_count, &change_room, sizeof *changes);
    changes[change_count++] = counter;
    return (rondo_point){rank, iterations, counters[counter]++, 0};
}

/* Starts the first node from this one on that the rank runs, or else ends the level. */
static void enter(struct state *state, const rondo_node *node)
{
    while (node != NULL && !rondo_rank_set_has(node->ranks, rank))
        node = node->next;
    state->frames[state->level].node = node;
    if (node == NULL)
        return;
    uint64_t iterations[RONDO_LEVELS];
    rondo_point point = point_of(state, iterations, 2 * node->index);
    const rondo_value *trips = rondo_node_trips(model, node);
    const rondo_formula *formula = rondo_value_formula(trips, rank);
    int64_t least = 0, most = INT64_MAX;
    if (rondo_value_at(trips, &point, &least)) {
        most = least;
    } else if (formula->form == RONDO_RANGE) {
        least = formula->constant;
        most = formula->highest;
    }
    state->frames[state->level].trip = 0;
    state->frames[state->level].least = (uint64_t)least;
    state->frames[state->level].most = (uint64_t)most;
}

/* Runs one trip of a call, or starts one of a loop. */
static bool begin_trip(struct state *state, const struct thread *thread)
{
    const rondo_node *node = state->frames[state->level].node;
    state->frames[state->level].trip_start = state->call;
    if (node->function == NULL) {
        state->level++;
        enter(state, node->children);
        return true;
    }
    uint64_t iterations[RONDO_LEVELS];
    bool is_right = call_agrees(node, thread, state->call++, point_of(state, iterations, 2 * node->index + 1));
    state->frames[state->level].trip++;
    return is_right;
}

static size_t used_size(const struct state *state)
{
    return offsetof(struct state, frames) + (state->level + 1) * sizeof state->frames[0];
}

/* Tries one more trip wherever the count is open, and comes back if that leads to a contradiction. */
static bool run_top_node(const rondo_node *top, struct thread *thread)
{
    struct state state = {.call = thread->next}, **choices = NULL;
    size_t choice_count = 0, choice_room = 0, retries = 0;
    change_count = 0;
    enter(&state, top);
    bool is_right = true;
    while (state.level > 0 || state.frames[0].trip < state.frames[0].most || !is_right) {
        if (!is_right) {
            if (choice_count == 0 || ++retries > MOST_RETRIES)
                break;
            choice_count--;
            memcpy(&state, choices[choice_count], used_size(choices[choice_count]));
            free(choices[choice_count]);
            while (change_count > state.changes)
                counters[changes[--change_count]]--;
            state.frames[state.level].most = state.frames[state.level].trip;
            is_right = true;
        } else if (state.frames[state.level].node == NULL) {
            state.level--;
            is_right = state.frames[state.level].trip++ < state.frames[state.level].least ||
                       state.call > state.frames[state.level].trip_start;
        } else if (state.frames[state.level].trip == state.frames[state.level].most) {
            enter(&state, state.frames[state.level].node->next);
        } else {
            if (state.frames[state.level].trip >= state.frames[state.level].least) {
                state.changes = change_count;
                choices = grow(choices, choice_count, &choice_room, sizeof(struct state *));
                choices[choice_count++] = copy_of(&state, used_size(&state));
            }
            is_right = begin_trip(&state, thread);
        }
    }
    while (choice_count > 0)
        free(choices[--choice_count]);
    free(choices);
    thread->next = state.call;
    return is_right;
}

static bool run_group(const rondo_group *group, struct thread *thread)
{
    counters = checked(calloc(2 * group->node_count, sizeof *counters));
    bool is_right = true;
    furthest = thread->next;
    for (const rondo_node *node = group->nodes; is_right && node != NULL; node = node->next)
        is_right = !rondo_rank_set_has(node->ranks, rank) || run_top_node(node, thread);
    free(counters);
    return is_right;
}

/* Threads whose calls are checked in one pass over the groups. */
struct batch {
    struct thread *threads;
    size_t count, room, calls;
    int64_t first_rank, last_rank;
};

static void read_rank(rondo_cursor *cursor, struct batch *batch)
{
    struct thread *thread = NULL;
    size_t room = 0;
    rondo_cursor_seek(cursor, batch->last_rank);
    for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL; batch->calls++) {
        if (thread == NULL || thread->number != call->thread) {
            batch->threads = grow(batch->threads, batch->count, &batch->room, sizeof *thread);
            thread = &batch->threads[batch->count++];
            *thread = (struct thread){.rank = call->rank, .number = call->thread};
            room = 0;
        }
        thread->calls = grow(thread->calls, thread->count, &room, sizeof *thread->calls);
        thread->calls[thread->count++] = record(call);
    }
}

static bool check_batch(const struct batch *batch)
{
    for (const rondo_group *group; (group = rondo_model_next_group(model)) != NULL;) {
        size_t t = 0;
        for (rank = batch->first_rank; rank <= batch->last_rank; rank++) {
            if (!rondo_rank_set_has(group->ranks, rank))
                continue;
            while (t < batch->count && (batch->threads[t].rank != rank || batch->threads[t].number != group->thread))
                t++;
            snprintf(complaint, sizeof complaint, "the model has other calls than thread %d", group->thread);
            if (t == batch->count || !run_group(group, &batch->threads[t]))
                return false;
        }
    }
    snprintf(complaint, sizeof complaint, "the model lacks some calls");
    for (size_t t = 0; t < batch->count; t++) {
        rank = batch->threads[t].rank;
        if (batch->threads[t].next != batch->threads[t].count)
            return false;
    }
    return true;
}

static void free_batch(const struct batch *batch)
{
    for (size_t t = 0; t < batch->count; t++) {
        const struct thread *thread = &batch->threads[t];
        for (struct recorded *call = thread->calls; call < thread->calls + thread->count; call++) {
            for (size_t i = 0; i < call->count; i++) {
                free((void *)call->args[i].items);
                free((void *)call->args[i].text);
            }
            free(call->args);
        }
        free(thread->calls);
    }
    free(batch->threads);
}

static bool check_ranks(rondo_cursor *cursor, int64_t ranks)
{
    bool is_right = true;
    for (int64_t next = 0; is_right && next < ranks;) {
        struct batch batch = {.first_rank = next};
        while (next < ranks && batch.calls < CALLS_AT_ONCE) {
            batch.last_rank = next++;
            read_rank(cursor, &batch);
        }
        is_right = check_batch(&batch);
        free_batch(&batch);
    }
    return is_right;
}

/* The three ways to read a set must agree. */
static bool sets_agree(const rondo_node *node, int64_t ranks)
{
    for (; node != NULL; node = node->next) {
        int64_t count = 0, next = rondo_rank_set_next(node->ranks, -1);
        for (int64_t r = 0; r < ranks; r++) {
            if (rondo_rank_set_has(node->ranks, r) != (r == next))
                return false;
            count += r == next;
            next = r == next ? rondo_rank_set_next(node->ranks, r) : next;
        }
        if (next != -1 || count != rondo_rank_set_count(node->ranks) || !sets_agree(node->children, ranks))
            return false;
    }
    return true;
}

static int fail(const char *message)
{
    fprintf(stderr, "check_model: rank %" PRId64 ": %s\n", rank, message);
    return 1;
}

int main(int argc, char **argv)
{
    rondo_error error = {"usage: check_model TRACE"};
    rondo_trace *trace = argc != 2 ? NULL : rondo_open(argv[1], &error);
    rondo_cursor *cursor = trace == NULL ? NULL : rondo_cursor_open(trace, &error);
    if (cursor == NULL || (model = rondo_model_open(trace, &error)) == NULL)
        return fail(error.message);
    int64_t ranks = rondo_trace_info(trace)->ranks;
    for (const rondo_group *group; (group = rondo_model_next_group(model)) != NULL;)
        if (!sets_agree(group->nodes, ranks))
            return fail("a set of ranks contradicts itself");
    if (!check_ranks(cursor, ranks) || rondo_model_error(model) != NULL)
        return fail(rondo_model_error(model) != NULL ? rondo_model_error(model) : complaint);
    const rondo_grid *grid = rondo_model_grid(model);
    printf("{\"exact\": %" PRIu64 ", \"bounded\": %" PRIu64 ", \"unknown\": %" PRIu64 ", \"dimensions\": %d}\n", exact,
           bounded, unknown, grid == NULL ? 0 : grid->dimensions);
    rondo_model_close(model);
    rondo_cursor_close(cursor);
    rondo_close(trace);
    return 0;
}
