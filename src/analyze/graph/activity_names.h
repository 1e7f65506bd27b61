/* Names the place of a file, which with a call's name makes an activity such as "read+/p/software". */
#pragma once

#include "analyze/stats/trace_diff.h"
#include "model/events/analysis.h"

enum { DEFAULT_COMPONENTS = 2 };

struct mapping {
    size_t map_count;
    const struct path_map *maps; /* the longest prefix wins */
    size_t pattern_count;
    struct place_pattern *patterns; /* tried in order, before the prefixes */
    int components;                 /* that are kept of any other path */
    bool hides_numbers;             /* each number in those is written as # */
};

/* Takes texts "REGEX=NAME", or a regex whose first group or whole match is the name. The list ends with NULL. */
void mapping_add_patterns(struct mapping *mapping, struct analysis *analysis, const char *const *texts);
/* Appends the place. */
void mapping_write_place(const struct mapping *mapping, const char *path, struct buffer *out);
