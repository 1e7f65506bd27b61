/* Takes the threads' streams away from them to be merged. The threads go on in new ones. */
#pragma once

#include "compress/merge.h"
#include "wrap/spool/journal_file.h"

struct sheaf {
    struct stream stream;
    struct spool_file spool;
};

struct harvest {
    struct blob memory;
    struct sheaf *sheaves; /* in order of thread; only those with calls */
    size_t count;
    uint64_t lost, skipped;
    bool has_gaps;            /* some streams could not be exported */
    uint64_t rounding_digest; /* of what was exported; see lossy_rounding.h */
};

/* With the threads paused. Their new streams have no journals until the next spool_begin(). */
struct harvest harvest_take(void);
/* With those that are lost. */
uint64_t harvest_calls(const struct harvest *harvest);
/* Exports one image as a stream of a rank. The counts of the harvest go to the first that it is given for. */
struct blob harvest_export_image(struct harvest *harvest, const struct arena *image, uint64_t rank,
                                 struct job_clock clock);
/* A rank without calls still has a place in the trace. */
struct blob harvest_export_nothing(struct harvest *harvest, uint64_t rank, struct job_clock clock);
/* All of it as one rank, which is marked missing if that fails. */
struct blob harvest_export(struct harvest *harvest, uint64_t rank, struct job_clock clock);
void harvest_remove_journals(struct harvest *harvest);
void harvest_free(struct harvest *harvest);
