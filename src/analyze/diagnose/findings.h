/* What is slow, ranked by the time that a fix could win back. */
#pragma once

#include "analyze/diagnose/bottleneck_views.h"
#include "analyze/diagnose/thresholds.h"

#include <jansson.h>

/* A finding's calls of one function. */
struct function_count {
    const char *name;
    enum deed deed;
    double calls, bytes;
};

struct finding {
    const struct census *census;
    const struct symptom *rule;
    double score, likelihood; /* the second is the BLS of the groups that its calls fall in */
    double seconds, share;    /* that the slowest rank loses, and that over the run's time */
    double from, to;
    const struct cell *chief; /* of its cells, the one that loses most */
    struct usage usage;       /* of them all; its portions are not set */
    struct signs signs;
    struct vector charges;   /* struct charge */
    struct vector functions; /* struct function_count, the chief's first and then the most called */
    struct load on_files;    /* all the calls on its files */
    struct vector ranks;     /* the first runs of them */
    struct vector sources;   /* pointers, the chief's first */
    double all_files;        /* an estimate only in a job with more files than the census keeps */
    size_t file_count;
    const char *files[NAMED_FILES];
    const char *pattern, *summary, *advice;
    const struct finding *cause; /* a more specific finding about the same calls, or NULL */
};

struct diagnosis {
    const struct census *census;
    struct thresholds thresholds;
    struct table_of_view views[VIEWS];
    size_t count;
    struct finding **findings;
};

/* One kind of bottleneck. docs/adding-a-rule.md shows how to write one. */
struct symptom {
    const char *name;
    /* Returns the fraction of the call group's time, from 0 to 1, that fixing this kind of bottleneck would save. */
    double (*blame)(const struct diagnosis *diagnosis, const struct cell *cell);
    /* Sets the finding's summary and advice. */
    void (*describe)(struct arena *arena, struct finding *finding);
    /* Returns whether a finding has enough calls or bytes to report. Of the finding, it may read only usage.sums and
     * access. If it is NULL, any finding that loses enough time is reported. */
    bool (*is_enough)(const struct thresholds *limits, const struct finding *finding);
    bool blames_one_rank;     /* the finding names only the rank that moved most bytes */
    bool spares_bursts;       /* call groups for which is_healthy_burst() holds are never blamed */
    bool seeks_are_secondary; /* the rule blames seeks too, but a finding names the line of a transfer first */
};

/* The table in rules.c. It ends with a row whose name is NULL. */
extern const struct symptom SYMPTOMS[];

/* In the analysis's lasting memory. */
struct diagnosis diagnose(const struct census *census, const struct thresholds *thresholds);

void diagnosis_print(FILE *out, const struct diagnosis *diagnosis);
json_t *diagnosis_json(const struct diagnosis *diagnosis);
void view_print(FILE *out, const struct diagnosis *diagnosis, enum view_id view);
json_t *view_json(const struct diagnosis *diagnosis, enum view_id view);
