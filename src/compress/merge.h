/* From recorders to the sections of a trace, through bundles that each hold the contents of a range of streams.
 *
 * Every step is a pure function of its arguments, so the tree of merges can run over MPI, in one process, or on the
 * images that a dead job left. On failure a bundle's `data` is NULL, and merging it fails in turn. */
#pragma once

#include "base/blob.h"
#include "compress/calls_section.h"
#include "compress/times/timing_section.h"

/* Where a process lies in the job, in nanoseconds. All streams of a job give the same length. */
struct job_clock {
    double process_start, job_length;
    uint64_t width; /* the job's ranks or streams, or 0 if that is not known */
};

/* `image` is the arena of a stream that is between calls, or that has been rolled back. Its limit holds for the work.
 */
struct blob bundle_of_stream(const struct arena *image, struct job_clock clock);

struct absence {
    uint64_t first, count;      /* of the ranks */
    uint64_t lost;              /* their calls, where that is known */
    bool timed;                 /* the other ranks are */
    uint64_t thread, stream_id; /* if it stands for one stream among others */
};

/* An empty stream, marked as missing, for each of some ranks. */
struct blob bundle_of_absence(struct absence absence, struct job_clock clock);

/* The streams of `right` follow those of `left`. */
struct blob bundle_merge(struct blob left, struct blob right);
/* The same, and frees both. */
struct blob bundle_join(struct blob left, struct blob right);

/* Joins bundles as they come, in a balanced tree. A zeroed one is empty. */
struct bundle_pile {
    uint64_t count;
    struct blob joined[64]; /* one for each set bit of the count */
};

void pile_add(struct bundle_pile *pile, struct blob bundle);
/* Empties the pile. Fails if it was empty. */
struct blob pile_take(struct bundle_pile *pile);

struct contents {
    struct calls_section part;
    struct timing timing;
    struct slice exact; /* a record for each stream, or nothing */
    size_t calls_bytes; /* that the part was parsed from */
};

struct stored_contents {
    struct slice calls, timing, exact;
};

/* These use the arena, and fail it. */
struct stored_contents bundle_finish(struct arena *arena, struct blob bundle);
struct blob bundle_of_contents(struct arena *arena, const struct contents *contents);
struct contents contents_of_bundle(struct arena *arena, struct blob bundle);
struct contents contents_parse(struct arena *arena, struct stored_contents stored);
/* Parses a bundle in a temporary arena, lets `edit` change it, and returns the result. It does not free the bundle. */
typedef void contents_editor(struct arena *arena, struct contents *contents, void *context);
struct blob bundle_edit(struct blob bundle, contents_editor *edit, void *context);
/* For a reader: joins contents in their final form, keeping every timing group. Both are used up. */
struct contents contents_append(struct arena *arena, struct arena *spare, struct contents left, struct contents right);
