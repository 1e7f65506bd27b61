#include "analyze/plugin/plugin_loader.h"

#include <stdlib.h>

struct live_plugins {
    struct analysis analysis;
    const struct plugin_options *options;
    struct plugins *plugins;
    struct events *of_rank;
    /* The arguments and results of the step that analysis_try() is running. */
    int64_t rank;
    int thread;
    struct events *of_thread;
    double replay_seconds;
    struct slice results;
};

static void load(struct analysis *analysis, void *data)
{
    struct live_plugins *live = data;
    live->plugins = plugins_load(analysis, live->options);
}

struct live_plugins *live_plugins_open(const rondo_trace *trace, const struct plugin_options *options,
                                       rondo_error *error)
{
    struct live_plugins *live = calloc(1, sizeof *live);
    if (live == NULL) {
        set_error(error, "%s", ARENA_NO_MEMORY);
        return NULL;
    }
    *live = (struct live_plugins){.analysis = {.trace = trace, .error = error}, .options = options};
    if (analysis_try(&live->analysis, load, live))
        return live;
    analysis_close(&live->analysis);
    free(live);
    return NULL;
}

bool live_plugins_can_split(const struct live_plugins *live)
{
    return live->plugins->can_split;
}

static void begin_rank(struct analysis *analysis, void *data)
{
    struct live_plugins *live = data;
    live->of_rank = events_open(analysis, live->rank, NEEDS_ALL | live->plugins->call_needs);
    plugins_begin_rank(live->plugins, live->rank);
}

bool live_plugins_begin_rank(struct live_plugins *live, int64_t rank)
{
    live->rank = rank;
    return analysis_try(&live->analysis, begin_rank, live);
}

static void open_thread(struct analysis *analysis, void *data)
{
    struct live_plugins *live = data;
    live->of_thread = arena_copy(&analysis->arena, live->of_rank, sizeof *live->of_rank);
    live->of_thread->cursor = analysis_open_cursor(analysis);
    rondo_cursor_seek_thread(live->of_thread->cursor, live->rank, live->thread);
}

struct events *live_plugins_thread(struct live_plugins *live, int thread)
{
    live->thread = thread;
    return analysis_try(&live->analysis, open_thread, live) ? live->of_thread : NULL;
}

static void handle(struct analysis *analysis, void *data)
{
    (void)analysis;
    struct live_plugins *live = data;
    rondo_event *event = events_step(live->of_thread);
    if (event == NULL)
        return;
    event->replay_seconds = live->replay_seconds;
    plugins_handle(event, live->plugins);
}

bool live_plugins_call(struct live_plugins *live, struct events *thread, double replay_seconds)
{
    live->of_thread = thread;
    live->replay_seconds = replay_seconds;
    return analysis_try(&live->analysis, handle, live);
}

static void end_rank(struct analysis *analysis, void *data)
{
    struct live_plugins *live = data;
    struct buffer out = {.arena = &analysis->lasting};
    plugins_end_rank(live->plugins, live->rank, &out);
    live->results = buffer_slice(&out);
}

bool live_plugins_end_rank(struct live_plugins *live, struct slice *results)
{
    bool done = analysis_try(&live->analysis, end_rank, live);
    *results = live->results;
    return done;
}

static void merge(struct analysis *analysis, void *data)
{
    struct live_plugins *live = data;
    struct input in = input_of(&analysis->lasting, live->results);
    arena_reset(&analysis->arena);
    plugins_merge(live->plugins, live->rank, &in);
}

bool live_plugins_merge(struct live_plugins *live, int64_t rank, struct slice results)
{
    live->rank = rank;
    live->results = results;
    return analysis_try(&live->analysis, merge, live);
}

static void end(struct analysis *analysis, void *plugins)
{
    (void)analysis;
    plugins_end(plugins);
}

bool live_plugins_end(struct live_plugins *live)
{
    return analysis_try(&live->analysis, end, live->plugins);
}
