/* Computes the records of Darshan's HEATMAP module: how many bytes each rank read and wrote in each interval of the
 * run, through POSIX, MPI-IO and stdio. A rank's bins add up to its BYTES_READ and BYTES_WRITTEN counters. */
#pragma once

#include "model/events/analysis_context.h"

enum { MOST_HEATMAP_BINS = 200 };

struct heatmap {
    const char *name; /* such as "heatmap:POSIX" */
    int64_t rank;
    double bin_seconds; /* these two are the same in all heat maps of a trace */
    size_t bin_count;
    int64_t read[MOST_HEATMAP_BINS], written[MOST_HEATMAP_BINS];
};

/* Visits a heat map for each rank and interface that moved any bytes, in no fixed order. A trace without times has
 * none. */
void heatmaps_visit(struct analysis *analysis, void (*visit)(const struct heatmap *heatmap, void *context),
                    void *context);
