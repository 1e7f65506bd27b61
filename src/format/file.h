/* The container of a trace: a checksummed header, and checksummed zstd sections. docs/format.md specifies it. */
#ifndef RONDO_FORMAT_FILE_H
#define RONDO_FORMAT_FILE_H

#include "compress/merge.h"

enum { FORMAT_VERSION = 1, FILE_HEADER_BYTES = 32 };

/* What is known of the job as a whole. */
struct job {
    uint64_t ranks;
    bool finished;          /* every rank reached the merge */
    uint64_t start, length; /* in nanoseconds; the start is since 1970 */
    const char *command, *user, *id, *tracer_version;
};

struct section {
    struct slice bytes;
    size_t stored_size; /* in the file, with its header */
};

struct trace_file {
    int version;
    struct job job;
    struct section calls, timing;
};

/* The bytes of a trace file, which the caller frees; NULL without memory. */
struct bundle file_encode(const struct job *job, struct bundle streams);
/* Whether the first FILE_HEADER_BYTES of a file could be those of a trace. */
bool file_has_magic(struct slice start);
/* Fails the arena with the cause if the bytes are no sound trace file. */
struct trace_file file_decode(struct arena *arena, struct slice bytes);

#endif
