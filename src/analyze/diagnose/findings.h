/* Diagnoses a job: applies each I/O rule to the call groups of its I/O profile, joins the blamed groups into findings,
 * adds those of time_findings.h, and sorts all by the time that a fix could save. docs/diagnosis.md has the method. */
#pragma once

#include "analyze/diagnose/bottleneck_views.h"
#include "analyze/diagnose/thresholds.h"
#include "analyze/times/delays.h"

#include <jansson.h>

/* A finding's calls of one function. */
struct function_count {
    const char *name;
    enum io_op op;
    double calls, bytes;
};

struct rank_list {
    struct vector runs; /* struct rank_run */
    int64_t count;      /* may be more than the runs hold */
    int64_t worst;      /* only set for culprits, and by ranks_with_most() */
};

/* Computation that makes other ranks wait. */
struct stretch {
    const char *from, *to;       /* the lines of the calls around it; NULL at the start and the end of a process */
    const char *function, *text; /* the first may be NULL */
    double seconds;              /* of the finding's */
};

/* `rule`, `worst`, `usage`, `access`, `blamed_groups` and `on_files` are only set by the I/O rules. */
struct finding {
    const struct io_profile *profile;
    const struct rule *rule;
    const char *name;         /* of its rule */
    double score, likelihood; /* `likelihood` is the mean score of the view rows that its calls fall in */
    double seconds, share;    /* the time that the slowest rank loses, and that as a share of the run */
    double from, to;
    const struct call_group *worst; /* the call group that loses most time */
    struct usage usage;             /* of all its groups; only `sums`, `ranks` and the files are set */
    struct access_pattern access;
    struct vector blamed_groups;      /* struct blamed_group */
    struct vector functions;          /* struct function_count: that of `worst` first, then by number of calls */
    struct io_sums on_files;          /* all the calls on its files */
    struct rank_list ranks, culprits; /* those that lose the time, and those that they wait for */
    struct vector stretches;          /* struct stretch, the greatest first */
    struct vector sources;            /* pointers to rondo_source, that of `worst` first */
    double all_files;                 /* exact, unless the job has more files than the profile keeps */
    size_t file_count;
    const char *files[NAMED_FILES];
    const char *pattern, *summary, *advice;
    const struct finding *cause; /* a more specific finding about the same calls, or NULL */
};

struct diagnosis {
    const struct io_profile *profile;
    struct thresholds thresholds;
    const struct time_profile *times; /* NULL if the trace has no times */
    struct delays delays;
    struct view_table views[VIEWS];
    size_t count;
    struct finding **findings;
};

/* One kind of bottleneck. docs/adding-a-rule.md shows how to write one. */
struct rule {
    const char *name;
    /* Returns the fraction of the call group's time, from 0 to 1, that fixing this kind of bottleneck would save. */
    double (*blame)(const struct diagnosis *diagnosis, const struct call_group *group);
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
extern const struct rule RULES[];

/* Allocates in the analysis's lasting arena. Without `times` it applies no rule. */
struct diagnosis diagnose(const struct io_profile *profile, const struct time_profile *times,
                          const struct thresholds *thresholds);

/* Returns the line that loses most time. */
const rondo_source *finding_source(const struct finding *finding);
/* Returns the score for a loss of this share of the run. */
double score_of(const struct thresholds *thresholds, double share, double likelihood);
/* Adds a line, unless the finding has it or has enough. */
void finding_add_source(struct finding *finding, const rondo_source *source);
/* Finds or adds a function's entry. */
struct function_count *finding_count_of(struct finding *finding, const char *name, enum io_op op);

void diagnosis_print(FILE *out, const struct diagnosis *diagnosis);
json_t *diagnosis_json(const struct diagnosis *diagnosis);
void view_print(FILE *out, const struct diagnosis *diagnosis, enum view_id view);
json_t *view_json(const struct diagnosis *diagnosis, enum view_id view);
