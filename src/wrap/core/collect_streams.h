/* Takes the threads' streams from them and exports those streams for merging. The threads continue in new streams. */
#pragma once

#include "compress/merge.h"
#include "wrap/spool/journal_file.h"

struct collected_stream {
    struct stream stream;
    struct journal_file journal;
};

struct collected_streams {
    struct blob memory;
    struct collected_stream *streams; /* those that have calls, by thread number */
    size_t count;
    uint64_t lost, skipped;
    bool has_gaps;            /* some streams could not be exported */
    bool has_one_mpi_stream;  /* no datatype can have passed from one stream to another */
    uint64_t rounding_digest; /* a hash of what was exported; see lossy_rounding.h */
};

/* The threads must be paused. Their new streams get no journals until the next journal_files_begin(). */
struct collected_streams collect_streams(void);
/* Returns the number of calls, including the lost ones. */
uint64_t collected_calls(const struct collected_streams *collected);
/* Exports one stream's arena as part of a rank. The first stream also gets the counts of lost and skipped calls. */
struct blob collected_export_image(struct collected_streams *collected, const struct arena *image, uint64_t rank,
                                   struct job_clock clock);
/* Exports an empty stream, since a rank without calls still needs its place in the trace. */
struct blob collected_export_nothing(struct collected_streams *collected, uint64_t rank, struct job_clock clock);
/* Exports all the streams as one rank. If that fails, it returns a bundle that marks the rank as missing. */
struct blob collected_export(struct collected_streams *collected, uint64_t rank, struct job_clock clock);
void collected_remove_journals(struct collected_streams *collected);
void collected_free(struct collected_streams *collected);
