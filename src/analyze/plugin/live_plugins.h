/* Runs plugins during a replay, which reports each call as it makes it. A function that fails returns false or NULL,
 * with the cause in the error that was given to live_plugins_open(). */
#pragma once

#include "base/bytes.h"
#include "rondo/trace.h"

/* The values of --plugin, --arg and --json. The lists end with NULL. */
struct plugin_options {
    const char *const *names, *const *args;
    bool wants_json;
};

struct live_plugins;
struct events;

/* Loads the plugins until the process ends. `options` and `error` must stay valid that long. */
struct live_plugins *live_plugins_open(const rondo_trace *trace, const struct plugin_options *options,
                                       rondo_error *error);
/* Returns whether all ranks' results can be merged in one process. If not, each process merges and ends by itself. */
bool live_plugins_can_split(const struct live_plugins *live);
bool live_plugins_begin_rank(struct live_plugins *live, int64_t rank);
struct events *live_plugins_thread(struct live_plugins *live, int thread);
/* Passes the thread's next call to the plugins. Call it once for each of the thread's calls, in order. */
bool live_plugins_call(struct live_plugins *live, struct events *thread, double replay_seconds);
bool live_plugins_end_rank(struct live_plugins *live, struct slice *results);
bool live_plugins_merge(struct live_plugins *live, int64_t rank, struct slice results);
bool live_plugins_end(struct live_plugins *live);
