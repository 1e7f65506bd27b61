/* Takes the threads' streams from them and exports those streams for merging. The threads continue in new streams. */
#pragma once

#include "compress/merge.h"
#include "wrap/spool/journal_file.h"

struct sheaf {
    struct stream stream;
    struct spool_file spool;
};

struct harvest {
    struct blob memory;
    struct sheaf *sheaves; /* those that have calls, by thread number */
    size_t count;
    uint64_t lost, skipped;
    bool has_gaps;            /* some streams could not be exported */
    uint64_t rounding_digest; /* a hash of what was exported; see lossy_rounding.h */
};

/* The threads must be paused. Their new streams get no journals until the next spool_begin(). */
struct harvest harvest_take(void);
/* Returns the number of calls, including the lost ones. */
uint64_t harvest_calls(const struct harvest *harvest);
/* Exports one stream's arena as part of a rank. The first stream also gets the counts of lost and skipped calls. */
struct blob harvest_export_image(struct harvest *harvest, const struct arena *image, uint64_t rank,
                                 struct job_clock clock);
/* Exports an empty stream, since a rank without calls still needs its place in the trace. */
struct blob harvest_export_nothing(struct harvest *harvest, uint64_t rank, struct job_clock clock);
/* Exports all the streams as one rank. If that fails, it returns a bundle that marks the rank as missing. */
struct blob harvest_export(struct harvest *harvest, uint64_t rank, struct job_clock clock);
void harvest_remove_journals(struct harvest *harvest);
void harvest_free(struct harvest *harvest);
