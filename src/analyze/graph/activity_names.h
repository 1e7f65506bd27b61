/* Maps a file's path to a short name, its place. A node of the graph is an activity: a function and a place, such as
 * "read+/p/software". */
#pragma once

#include "analyze/stats/trace_diff.h"
#include "model/events/analysis_context.h"

enum { DEFAULT_COMPONENTS = 2 };

struct mapping {
    size_t map_count;
    const struct path_map *maps; /* the longest prefix wins */
    size_t pattern_count;
    struct place_pattern *patterns; /* tried in order, before the prefixes */
    int components;                 /* how many leading components of any other path are kept */
    bool hides_numbers;             /* write each number in those components as # */
};

/* Compiles the values of --regex, up to a NULL. Each is "REGEX=NAME", or a regex whose first group, or else whole
 * match, is the name. */
void mapping_add_patterns(struct mapping *mapping, struct analysis *analysis, const char *const *texts);
/* Appends the place of a path to `out`. */
void mapping_write_place(const struct mapping *mapping, const char *path, struct buffer *out);
