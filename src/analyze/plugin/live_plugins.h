/* Plugins beside a replay, which reports each call as it goes. After a result of false or NULL, the error has the
 * cause. */
#pragma once

#include "base/bytes.h"
#include "rondo/trace.h"

/* What the user asked for. The lists end with NULL. */
struct plugin_order {
    const char *const *names, *const *args;
    bool wants_json;
};

struct watch;
struct events;

/* It lasts as long as the process, as must the order and the error. */
struct watch *watch_open(const rondo_trace *trace, const struct plugin_order *order, rondo_error *error);
/* If not, each rank's process merges and ends by itself. */
bool watch_can_split(const struct watch *watch);
bool watch_begin_rank(struct watch *watch, int64_t rank);
struct events *watch_thread(struct watch *watch, int thread);
/* For each of the thread's calls in turn. */
bool watch_call(struct watch *watch, struct events *thread, double replay_seconds);
bool watch_end_rank(struct watch *watch, struct slice *results);
bool watch_merge(struct watch *watch, int64_t rank, struct slice results);
bool watch_end(struct watch *watch);
