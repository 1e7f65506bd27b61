/* A finding as it is shown: a heading, a summary, and facts such as its line and its fix. The findings of a job and
 * those of a workflow both take this form, which needs no analysis to stay open. */
#pragma once

#include "analyze/diagnose/findings.h"

struct finding_fact {
    const char *label, *text; /* an empty label continues the fact before */
};

struct listed_finding {
    const char *name, *summary, *remark; /* the last may be NULL */
    double score, seconds, share;
    bool is_no_loss; /* its seconds are spent, and need not be lost */
    size_t fact_count;
    struct finding_fact facts[10];
    json_t *json; /* may be NULL */
};

/* Copies all texts to the arena. */
struct listed_finding finding_as_listed(struct arena *arena, const struct finding *finding);
void listed_add_fact(struct listed_finding *finding, const char *label, const char *text);
/* "score 0.80, 2 s lost, 20% of the run", with `separator` after the score. */
const char *listed_weight(struct arena *arena, const struct listed_finding *finding, const char *separator);
void listed_print(FILE *out, struct arena *arena, const struct listed_finding *finding, size_t number);
json_t *finding_json(const struct finding *finding);
