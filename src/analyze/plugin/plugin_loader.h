/* Loads plugins, runs their hooks, and passes them the events of each rank. */
#pragma once

#include "analyze/plugin/live_plugins.h"
#include "base/command/string_table.h"
#include "model/events/events.h"

enum stage { STAGE_BEGIN, STAGE_RANK, STAGE_MERGE, STAGE_END };

struct plugin {
    rondo_host host; /* must be first: plugin_of() casts the host back to its plugin */
    struct plugins *all;
    const char *name;
    const rondo_plugin *entry;
    struct string_table sums, sums_of_rank; /* of rondo_sum */
    struct buffer emitted;
};

struct handler {
    struct handler *next;
    struct plugin *plugin;
    rondo_handler *handle;
};

struct plugins {
    struct analysis *analysis;
    const struct plugin_options *options;
    size_t count;
    struct plugin *list;
    bool can_split, takes_calls;
    enum event_needs loop_needs, call_needs; /* the second is in addition to NEEDS_ALL */
    struct handler **handlers;               /* by function */
    uint32_t *alike;
    enum stage stage;
    const char *failure;
};

/* Loads the plugins and runs their `begin` hooks. */
struct plugins *plugins_load(struct analysis *analysis, const struct plugin_options *options);
void plugins_begin_rank(struct plugins *plugins, int64_t rank);
void plugins_handle(const rondo_event *event, void *plugins);
void plugins_end_rank(struct plugins *plugins, int64_t rank, struct buffer *out);
void plugins_merge(struct plugins *plugins, int64_t rank, struct input *in);
void plugins_end(struct plugins *plugins);
/* Does all of the above, for the analysis's ranks. */
void plugins_run(struct analysis *analysis, const struct plugin_options *options);

/* Fills in plugin->host. */
void host_init(struct plugin *plugin);
void sum_add(rondo_sum *sum, uint64_t count, uint64_t bytes, double seconds);
