/* What is slow, ranked by the time that a fix could win back. */
#pragma once

#include "analyze/diagnose/bottleneck_views.h"
#include "analyze/diagnose/rules.h"

#include <jansson.h>

/* A finding's calls of one function. */
struct function_count {
    const char *name;
    enum deed deed;
    double calls, bytes;
};

struct finding {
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
    struct table_of_view views[VIEWS];
    size_t count;
    struct finding **findings;
};

/* In the analysis's lasting memory. */
struct diagnosis diagnose(const struct census *census, const struct thresholds *thresholds);

/* Sets a finding's summary and advice. */
void finding_word(const struct census *census, struct finding *finding);
/* Such as "ranks 0-3, 8". */
const char *finding_ranks_text(const struct census *census, const struct finding *finding);
/* With the call that took longest, if that took long. */
const char *no_findings_in_words(const struct census *census);
/* What the job spent on I/O, as a sentence. */
const char *census_in_words(const struct census *census);

void diagnosis_print(FILE *out, const struct diagnosis *diagnosis);
json_t *diagnosis_json(const struct diagnosis *diagnosis);
void view_print(FILE *out, const struct diagnosis *diagnosis, enum view_id view);
json_t *view_json(const struct diagnosis *diagnosis, enum view_id view);
