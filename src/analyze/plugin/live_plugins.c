#include "analyze/plugin/plugin_loader.h"

#include <stdlib.h>

struct watch {
    struct analysis analysis;
    const struct plugin_order *order;
    struct plugins *plugins;
    struct events *of_rank;
    /* What the step under way takes or gives. */
    int64_t rank;
    int thread;
    struct events *of_thread;
    double replay_seconds;
    struct slice results;
};

static void load(struct analysis *analysis, void *data)
{
    struct watch *watch = data;
    watch->plugins = plugins_load(analysis, watch->order);
}

struct watch *watch_open(const rondo_trace *trace, const struct plugin_order *order, rondo_error *error)
{
    struct watch *watch = calloc(1, sizeof *watch);
    if (watch == NULL) {
        set_error(error, "%s", ARENA_NO_MEMORY);
        return NULL;
    }
    *watch = (struct watch){.analysis = {.trace = trace, .error = error}, .order = order};
    if (analysis_try(&watch->analysis, load, watch))
        return watch;
    analysis_close(&watch->analysis);
    free(watch);
    return NULL;
}

bool watch_can_split(const struct watch *watch)
{
    return watch->plugins->can_split;
}

static void begin_rank(struct analysis *analysis, void *data)
{
    struct watch *watch = data;
    watch->of_rank = events_open(analysis, watch->rank, NEEDS_ALL);
    plugins_begin_rank(watch->plugins, watch->rank);
}

bool watch_begin_rank(struct watch *watch, int64_t rank)
{
    watch->rank = rank;
    return analysis_try(&watch->analysis, begin_rank, watch);
}

static void open_thread(struct analysis *analysis, void *data)
{
    struct watch *watch = data;
    watch->of_thread = arena_copy(&analysis->arena, watch->of_rank, sizeof *watch->of_rank);
    watch->of_thread->cursor = analysis_open_cursor(analysis);
    rondo_cursor_seek_thread(watch->of_thread->cursor, watch->rank, watch->thread);
}

struct events *watch_thread(struct watch *watch, int thread)
{
    watch->thread = thread;
    return analysis_try(&watch->analysis, open_thread, watch) ? watch->of_thread : NULL;
}

static void handle(struct analysis *analysis, void *data)
{
    (void)analysis;
    struct watch *watch = data;
    rondo_event *event = events_step(watch->of_thread);
    if (event == NULL)
        return;
    event->replay_seconds = watch->replay_seconds;
    plugins_handle(event, watch->plugins);
}

bool watch_call(struct watch *watch, struct events *thread, double replay_seconds)
{
    watch->of_thread = thread;
    watch->replay_seconds = replay_seconds;
    return analysis_try(&watch->analysis, handle, watch);
}

static void end_rank(struct analysis *analysis, void *data)
{
    struct watch *watch = data;
    struct buffer out = {.arena = &analysis->lasting};
    plugins_end_rank(watch->plugins, watch->rank, &out);
    watch->results = buffer_slice(&out);
}

bool watch_end_rank(struct watch *watch, struct slice *results)
{
    bool done = analysis_try(&watch->analysis, end_rank, watch);
    *results = watch->results;
    return done;
}

static void merge(struct analysis *analysis, void *data)
{
    struct watch *watch = data;
    struct input in = input_of(&analysis->lasting, watch->results);
    arena_reset(&analysis->arena);
    plugins_merge(watch->plugins, watch->rank, &in);
}

bool watch_merge(struct watch *watch, int64_t rank, struct slice results)
{
    watch->rank = rank;
    watch->results = results;
    return analysis_try(&watch->analysis, merge, watch);
}

static void end(struct analysis *analysis, void *plugins)
{
    (void)analysis;
    plugins_end(plugins);
}

bool watch_end(struct watch *watch)
{
    return analysis_try(&watch->analysis, end, watch->plugins);
}
