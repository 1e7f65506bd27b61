/* The five views of the DigIO method. A view splits a job's I/O into rows, by time, process, file, transfer size or
 * bandwidth, and gives each row a Bottleneck Likelihood Score from 0 to 1. docs/diagnosis.md describes the method. */
#pragma once

#include "analyze/diagnose/io_profile.h"

enum view_id { VIEW_TIME, VIEW_PROCESS, VIEW_FILE, VIEW_SIZE, VIEW_BANDWIDTH, VIEWS };
enum metric { M_BYTES, M_SECONDS, M_OPERATIONS, M_FILES, M_BANDWIDTH, M_SIZE, M_RANKS, METRICS };

extern const char *const VIEW_NAMES[VIEWS], *const METRIC_NAMES[METRICS];

struct view_row {
    const char *label;
    const struct usage *usage;
    int level;       /* in the time view, how often the range has been narrowed; else 0 */
    double from, to; /* the row's range of seconds, ranks, sizes or bandwidths */
    double metrics[METRICS];
    double score;
    bool is_explained; /* is_healthy_burst() holds */
};

struct view_table {
    size_t count;
    struct view_row *rows;
    double least[METRICS], most[METRICS];
};

/* Builds a view. Files are sorted by descending score; the other views keep their natural order. */
struct view_table view_build(const struct io_profile *profile, enum view_id view);
/* Returns the score of any set of calls, on the scales of a view. */
double view_score(const struct view_table *view, const struct usage *usage);
/* Returns whether most ranks take part, with transfers that are not tiny and about as fast as the job's large ones. */
bool is_healthy_burst(const struct io_profile *profile, const struct usage *usage);
