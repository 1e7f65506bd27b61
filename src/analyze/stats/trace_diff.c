#include "analyze/stats/trace_diff.h"

#include "model/polls.h"

#include <string.h>

static bool maps_to(const struct path_map *map, const char *from, const char *to)
{
    size_t new_length = strlen(map->new);
    return strncmp(from, map->old, map->old_length) == 0 && strncmp(to, map->new, new_length) == 0 &&
           strcmp(from + map->old_length, to + new_length) == 0;
}

static bool same_text(const struct comparison *comparison, const rondo_param *param, const char *a, const char *b)
{
    if (a == NULL || b == NULL)
        return a == b;
    if (strcmp(a, b) == 0)
        return true;
    for (size_t i = 0; i < comparison->map_count && !param->is_array && strcmp(param->kind, "object") != 0; i++)
        if (maps_to(&comparison->maps[i], a, b) || maps_to(&comparison->maps[i], b, a))
            return true;
    return false;
}

static bool same_arg(const struct comparison *comparison, const rondo_param *param, const rondo_arg *a,
                     const rondo_arg *b)
{
    if (!same_text(comparison, param, a->text, b->text))
        return false;
    if (a->text != NULL && (strcmp(param->kind, "path") == 0 || strcmp(param->kind, "object") == 0))
        return true;
    if (a->value != b->value)
        return false;
    if (a->text != NULL || a->items == NULL || b->items == NULL || (param->is_array && a->value <= 0))
        return true;
    return memcmp(a->items, b->items, (param->is_array ? (size_t)a->value : 1) * param->width * sizeof *a->items) == 0;
}

static bool same_param(const rondo_param *a, const rondo_param *b)
{
    return a->is_array == b->is_array && strcmp(a->name, b->name) == 0 && strcmp(a->kind, b->kind) == 0;
}

/* Derived parameters are compared only if `rondo dump` shows them. */
static bool is_compared(const rondo_function *function, size_t param)
{
    return !function->params[param].is_derived || (int)param == function->result_param ||
           (int)param == function->errno_param || strcmp(function->params[param].name, "ignored") == 0;
}

/* Ignores the derived parameters at the end, since a later release may add some. */
static size_t compared_params(const rondo_function *function)
{
    size_t count = function->param_count;
    while (count > 0 && !is_compared(function, count - 1))
        count--;
    return count;
}

static const char *differing_param(const struct comparison *comparison, const rondo_call *a, const rondo_call *b)
{
    size_t count = compared_params(a->function);
    if (count != compared_params(b->function))
        return "parameters";
    for (size_t i = 0; i < count; i++) {
        const rondo_param *param = &a->function->params[i];
        if (!is_compared(a->function, i))
            continue;
        if (!same_param(param, &b->function->params[i]) || !same_arg(comparison, param, &a->args[i], &b->args[i]))
            return (int)i == a->function->result_param ? "result" : param->name;
    }
    return NULL;
}

static const char *differing_aspect(const struct comparison *comparison, const rondo_call *a, const rondo_call *b)
{
    if (a == NULL || b == NULL)
        return a == b ? NULL : "number of calls";
    if (strcmp(a->function->name, b->function->name) != 0)
        return "function";
    if (a->thread != b->thread || a->depth != b->depth)
        return a->thread != b->thread ? "thread" : "depth";
    const char *param = differing_param(comparison, a, b);
    if (param != NULL)
        return param;
    return a->bytes != b->bytes ? "bytes" : a->offset != b->offset ? "offset" : NULL;
}

static bool is_empty_poll(const rondo_call *call)
{
    return call != NULL && poll_found_nothing(call, poll_answer_param(call->function));
}

/* Whether one trace keeps polling where the other has stopped, or has succeeded at once. */
static bool only_one_polls_on(const rondo_call *const calls[2], bool follows_poll)
{
    return is_empty_poll(calls[0]) != is_empty_poll(calls[1]) &&
           (follows_poll ||
            (calls[0] != NULL && calls[1] != NULL && strcmp(calls[0]->function->name, calls[1]->function->name) == 0));
}

static void pass_empty_polls(const struct comparison *comparison, struct difference *found)
{
    for (size_t side = 0; side < 2; side++) {
        while (is_empty_poll(found->calls[side])) {
            found->calls[side] = filter_next(comparison->filter, comparison->cursors[side]);
            found->extra_polls[side]++;
            found->index += side == 0;
        }
    }
}

static void compare_rank(const struct comparison *comparison, struct difference *found)
{
    for (size_t side = 0; side < 2; side++)
        rondo_cursor_seek(comparison->cursors[side], found->rank);
    bool follows_poll = false;
    for (found->index = 0;; found->index++) {
        for (size_t side = 0; side < 2; side++)
            found->calls[side] = filter_next(comparison->filter, comparison->cursors[side]);
        found->what = differing_aspect(comparison, found->calls[0], found->calls[1]);
        if (found->what != NULL && only_one_polls_on(found->calls, follows_poll)) {
            pass_empty_polls(comparison, found);
            found->what = differing_aspect(comparison, found->calls[0], found->calls[1]);
        }
        if (found->what != NULL || found->calls[0] == NULL)
            return;
        follows_poll = is_empty_poll(found->calls[0]);
    }
}

struct difference diff_find(const struct comparison *comparison)
{
    struct difference found = {0};
    for (int64_t rank = 0; rank < comparison->ranks && found.what == NULL; rank++) {
        if (rondo_cursor_error(comparison->cursors[0]) != NULL || rondo_cursor_error(comparison->cursors[1]) != NULL)
            break;
        found.rank = rank;
        if (filter_admits_rank(comparison->filter, rank))
            compare_rank(comparison, &found);
    }
    return found;
}
