#include "replay/named_paths.h"

#include "replay/links.h"

const char *second_path(const rondo_call *call)
{
    const char *path = NULL;
    for (size_t i = 0; i < call->function->param_count; i++)
        path = call->args[i].text != NULL && !call->function->params[i].is_array ? call->args[i].text : path;
    return path;
}

struct clock {
    uint64_t moment, position;
};

/* Actors are numbered by the epoch of their birth. */
static void follow_edges(rondo_cursor *cursor, struct clock *clock)
{
    const struct stream_facts *stream = order_new_stream(cursor);
    if (stream != NULL)
        *clock = (struct clock){stream->actor, 0};
    for (struct edge edge; order_next_edge(cursor, clock->position, &edge);)
        clock->moment = larger(clock->moment, (uint64_t)(edge.actor == EDGE_GATE ? edge.count
                                                         : edge.actor < 0        ? 0
                                                                                 : edge.actor));
    clock->position++;
}

void for_each_path(struct replay *replay, void (*visit)(struct replay *, struct named_path, void *), void *context)
{
    bool is_tree = rondo_trace_info(replay->trace)->is_process_tree;
    rondo_cursor *cursor = replay_open_cursor(replay, is_tree ? NULL : "mpi");
    struct clock clock = {0, 0};
    while ((replay->call = rondo_cursor_next(cursor)) != NULL) {
        const rondo_call *call = replay->call;
        if (is_tree)
            follow_edges(cursor, &clock);
        /* A library's names are not paths, and its bytes show again beneath it. */
        if (call->file == NULL ||
            (call->function->errno_param < 0 && layer_is_library(layer_named(call->function->layer))))
            continue;
        arena_reset(&replay->call_arena);
        for (size_t i = 0; i < call->function->param_count; i++) {
            const char *text = call->args[i].text;
            if (text != NULL && text[0] != '\0' && !call->function->params[i].is_array)
                visit(replay,
                      (struct named_path){links_resolve(replay, text, clock.moment), text == call->file, clock.moment},
                      context);
        }
        links_follow_call(replay, clock.moment);
    }
    replay_close_cursor(replay, cursor);
}
