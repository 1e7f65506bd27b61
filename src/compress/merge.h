/* Turns recorded streams into the sections of a trace. A "bundle" is a blob that holds the exported calls and times of
 * a range of streams. Export each stream to a bundle, merge adjacent bundles, and pass the last to container_encode().
 * The irregular series of a stream are coded when its bundle is first merged, added to a merger or finished.
 *
 * Every step is a pure function of its arguments, so the tree of merges can run over MPI, in one process, or on the
 * journals of a dead job. A function that fails returns NO_BLOB, and so does any merge with that. */
#pragma once

#include "base/blob.h"
#include "compress/calls_section.h"
#include "compress/times/timing_section.h"

/* A process's start within the job, and the job's length, in nanoseconds. All streams must give the same length. */
struct job_clock {
    double process_start, job_length;
    uint64_t width; /* the number of ranks or streams in the job, or 0 if that is not known */
    double drift;   /* the job's clock gains this much for each nanosecond of the process's */
};

/* Exports a stream from its arena, which must be between calls or rolled back. The work keeps to image->limit. */
struct blob bundle_of_stream(const struct arena *image, struct job_clock clock);

struct missing_ranks {
    uint64_t first, count;      /* of the ranks */
    uint64_t lost;              /* their calls, where that is known */
    bool timed;                 /* the other ranks have times */
    uint64_t thread, stream_id; /* set these if just one stream of a rank is missing */
};

/* Returns a bundle with an empty stream, marked as missing, for each of the ranks. */
struct blob bundle_of_missing_ranks(struct missing_ranks missing_ranks, struct job_clock clock);

/* Returns a bundle with the streams of `left` followed by those of `right`. */
struct blob bundle_merge(struct blob left, struct blob right);
/* The same, but also frees both arguments. */
struct blob bundle_join(struct blob left, struct blob right);

/* Joins bundles as they arrive, in a balanced tree. A zeroed merger is empty. */
struct bundle_merger {
    uint64_t count;
    struct blob joined[64]; /* one for each set bit of the count */
};

void bundle_merger_add(struct bundle_merger *merger, struct blob bundle);
/* Returns all the added bundles as one, and empties the merger. Returns NO_BLOB if it was empty. */
struct blob bundle_merger_finish(struct bundle_merger *merger);

/* A bundle in parsed form. */
struct contents {
    struct calls_section calls;
    struct timing timing;
    struct slice exact;     /* a record for each stream, or nothing */
    struct slice processes; /* rows of the process table in their plain form, which joins by concatenation */
    size_t calls_bytes;     /* the size of the bytes that `calls` was parsed from */
    bool is_coded;          /* stream_coding.h has no more to do */
    uint64_t coding_gain;   /* by how many percent calls_bytes would be larger without it */
};

struct stored_contents {
    struct slice calls, timing, exact, processes;
};

/* The next four allocate in the arena, and fail it on an error. bundle_finish() gives the final form, for a file. */
struct stored_contents bundle_finish(struct arena *arena, struct blob bundle);
struct blob bundle_of_contents(struct arena *arena, const struct contents *contents);
struct contents contents_parse(struct arena *arena, struct stored_contents stored);
/* Parses a bundle in a temporary arena, lets `edit` change it, and returns the result. It does not free the bundle. */
typedef void contents_editor(struct arena *arena, struct contents *contents, void *context);
struct blob bundle_edit(struct blob bundle, contents_editor *edit, void *context);
/* Passes `add` a pointer to the slice. Frees `streams`, or returns it if the slice is empty or memory is short. */
struct blob bundle_extend(struct blob streams, contents_editor *add, struct slice added);
/* Does that with rows of the process table. */
struct blob bundle_with_processes(struct blob streams, struct slice rows);
/* Joins contents in their final form, as a reader does for tails. It keeps every timing group, and consumes both. */
struct contents contents_append(struct arena *arena, struct arena *spare, struct contents left, struct contents right);
