/* Compares two runs by what changed: their time and its parts, their ranks, hints, transfer sizes and findings, and the
 * totals of each function. `rondo diff --summary` and `rondo report A B` show the result. docs/comparing.md has the
 * method. */
#pragma once

#include "analyze/compare/finding_changes.h"
#include "analyze/compare/hint_changes.h"
#include "analyze/compare/size_changes.h"
#include "analyze/stats/stats.h"

struct comparison_options {
    const char *names[RUNS]; /* of the traces */
    struct thresholds thresholds;
    struct path_maps maps;
};

struct compared_run {
    const char *name;
    struct analysis *analysis;
    const rondo_info *info;
    size_t nodes; /* 0 if the trace does not name them */
    struct stats stats;
    struct io_profile *profile;
    struct diagnosis diagnosis; /* its `times` are NULL if the trace has none */
};

struct function_change {
    const rondo_function *function;
    struct function_stats of[RUNS];
};

struct run_comparison {
    struct arena *arena;
    struct compared_run runs[RUNS];
    bool is_timed; /* both traces have times; without them no findings are compared */
    /* The ranks, hints, sizes, counts and bytes agree. Times, findings, nodes and command lines may still differ. */
    bool is_equal;
    struct hint_changes hints;
    struct size_changes sizes;
    struct finding_changes findings;
    size_t function_count;
    struct function_change *functions; /* all of them; those that took longest in A come first */
};

/* Call this within analysis_try() of `a`, which fails if either trace cannot be read. `b` needs only the members that a
 * caller sets. The result is valid until either analysis is closed. */
struct run_comparison *compare_runs(struct analysis *a, struct analysis *b, const struct comparison_options *options);

void comparison_print(FILE *out, const struct run_comparison *comparison);
json_t *comparison_json(const struct run_comparison *comparison);

static inline bool totals_differ(const struct function_change *change)
{
    return change->of[0].count != change->of[1].count || change->of[0].bytes != change->of[1].bytes;
}
