/* Matches the findings of two runs, to say which are new, which are gone and which remain. */
#pragma once

#include "analyze/compare/file_pairs.h"
#include "analyze/diagnose/findings.h"

struct finding_change {
    const struct finding *of[RUNS]; /* NULL in a run that does not have it */
};

struct finding_changes {
    size_t count;
    struct finding_change *items; /* the greatest change in lost time first */
};

/* Allocates in the arena of the pairs. */
struct finding_changes findings_compare(const struct file_pairs *pairs, const struct diagnosis *const diagnoses[RUNS]);

static inline const char *finding_status(const struct finding_change *change)
{
    return change->of[0] == NULL ? "new" : change->of[1] == NULL ? "gone" : "remains";
}

/* Returns the finding as B has it, or as A has it if it is gone. */
static inline const struct finding *latest_finding(const struct finding_change *change)
{
    return change->of[change->of[1] != NULL];
}

static inline double seconds_lost_in(const struct finding_change *change, size_t run)
{
    return change->of[run] == NULL ? 0 : change->of[run]->seconds;
}
