/* From recorders to the sections of a trace, through bundles: a part and its timing in one malloc'd buffer.
 *
 * Every step is a pure function of its arguments, so the tree of merges can run over MPI, in one process, or on the
 * images that a dead job left. On failure a bundle's `data` is NULL, and merging it fails in turn. */
#ifndef RONDO_COMPRESS_MERGE_H
#define RONDO_COMPRESS_MERGE_H

#include "compress/part.h"
#include "compress/timing.h"

struct bundle {
    uint8_t *data;
    size_t size;
};

/* Where a process lies in the job, in nanoseconds. All streams of a job give the same length. */
struct job_clock {
    double process_start, job_length;
};

/* `image` is the arena of a stream that is between calls, or that has been rolled back. */
struct bundle bundle_of_stream(const struct arena *image, struct job_clock clock);
/* The streams of `right` follow those of `left`. */
struct bundle bundle_merge(struct bundle left, struct bundle right);
/* Makes the final calls and timing sections, which the caller frees. */
bool bundle_finish(struct bundle bundle, struct bundle *calls, struct bundle *timing);

/* Stores a part and its timing, using the arena for scratch. */
struct bundle bundle_of_part(struct arena *arena, const struct part *part, const struct timing *timing);

#endif
