/* Loads plugins, and hands them the events of a rank. */
#pragma once

#include "analyze/plugin/live_plugins.h"
#include "base/command/string_table.h"
#include "model/events/events.h"

enum stage { STAGE_BEGIN, STAGE_RANK, STAGE_MERGE, STAGE_END };

struct plugin {
    rondo_host host; /* first, so that it leads back here */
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
    const struct plugin_order *order;
    size_t count;
    struct plugin *list;
    bool can_split, takes_calls;
    enum event_needs loop_needs;
    struct handler **handlers; /* by function */
    uint32_t *alike;
    enum stage stage;
    const char *failure;
};

/* Runs their `begin`. */
struct plugins *plugins_load(struct analysis *analysis, const struct plugin_order *order);
void plugins_begin_rank(struct plugins *plugins, int64_t rank);
void plugins_handle(const rondo_event *event, void *plugins);
void plugins_end_rank(struct plugins *plugins, int64_t rank, struct buffer *out);
void plugins_merge(struct plugins *plugins, int64_t rank, struct input *in);
void plugins_end(struct plugins *plugins);
/* All of that, on the analysis's ranks. */
void plugins_run(struct analysis *analysis, const struct plugin_order *order);

/* Gives a plugin the functions of its host. */
void host_offer(struct plugin *plugin);
void sum_add(rondo_sum *sum, uint64_t count, uint64_t bytes, double seconds);
