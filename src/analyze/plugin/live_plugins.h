/* Runs plugins during a replay, which reports each call as it makes it. A function that fails returns false or NULL,
 * with the cause in the error that was given to live_plugins_open(). */
#pragma once

#include "base/bytes.h"
#include "rondo/trace.h"

/* The values of --plugin, --arg and --json. The lists end with NULL. */
struct plugin_order {
    const char *const *names, *const *args;
    bool wants_json;
};

struct watch;
struct events;

/* Loads the plugins until the process ends. `options` and `error` must stay valid that long. */
struct watch *watch_open(const rondo_trace *trace, const struct plugin_order *options, rondo_error *error);
/* Returns whether all ranks' results can be merged in one process. If not, each process merges and ends by itself. */
bool watch_can_split(const struct watch *live);
bool watch_begin_rank(struct watch *live, int64_t rank);
struct events *watch_thread(struct watch *live, int thread);
/* Passes the thread's next call to the plugins. Call it once for each of the thread's calls, in order. */
bool watch_call(struct watch *live, struct events *thread, double replay_seconds);
bool watch_end_rank(struct watch *live, struct slice *results);
bool watch_merge(struct watch *live, int64_t rank, struct slice results);
bool watch_end(struct watch *live);
