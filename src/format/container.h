/* Writes and reads a trace file's container: a header and zstd sections, all with checksums. See docs/format.md. */
#pragma once

#include "compress/merge.h"
#include "format/lineage.h"

enum { FORMAT_VERSION = 2, CONTAINER_HEADER_BYTES = 32 };

/* What is known of the job as a whole. */
struct job {
    uint64_t ranks;
    bool finished;          /* every merged process had ended normally or reached the merge */
    uint64_t start, length; /* in nanoseconds; the start is since 1970 */
    const char *command, *user, *id, *tracer_version;
    bool is_tree;        /* its ranks are processes without MPI */
    bool has_threads;    /* MPI let any thread call it */
    uint64_t lossy;      /* the tolerance of lossy_rounding.h */
    bool ranks_disagree; /* they rounded their loops with MPI calls differently */
    uint64_t run;        /* the run number of its journals, or 0 */
    bool is_filtered, lacks_mpi_calls;
    bool has_relatives;       /* its workflow is known to have other traces, or to have had the means to */
    uint64_t loading;         /* nanoseconds spent before `start` on loading the program and its libraries */
    uint64_t copy_time;       /* if it was recovered from a copy that lacks later calls: the copy's time since 1970 */
    uint64_t uid;             /* 1 + the user id, or 0 */
    const char *mounts;       /* see mount_table.h; if NULL, the writer picks those in use from `mount_table` */
    struct slice mount_table; /* the text of /proc/mounts */
    struct lineage lineage;
    const char *program; /* the name in the command's first word; may be NULL or empty */
};

/* Calls that a rank made after the trace was written. */
struct tail {
    uint64_t rank;
    struct stored_contents contents;
};

struct trace_file {
    int version;
    struct job job;
    struct stored_contents contents;
    struct vector tails, process_tables; /* the latter are slices, in their folded form */
    uint64_t ranks;                      /* the job's ranks, and in a process tree also those that tails add */
    bool lacks_tail;                     /* a tail was announced and is missing, or is damaged */
    bool has_damaged_tail;
    uint64_t late_marks, done_marks;
    size_t calls_bytes, timing_bytes; /* as stored, with the sections' headers */
};

/* Returns the job's program and command, as the text of a row of the process table. */
struct slice job_process_text(struct arena *arena, const struct job *job);
/* Returns the bytes of a trace file that holds a bundle's streams. */
struct blob container_encode(const struct job *job, struct blob streams);
/* The same for sections that are already in their final form. */
struct blob container_encode_contents(const struct job *job, struct stored_contents contents);
/* A mark is an empty section. Marks and tails are appended to a trace file after it has been written. */
enum container_mark {
    MARK_LATE,      /* a node has calls that the trace lacks */
    MARK_DONE,      /* the node has appended all those calls */
    MARK_RECOVERED, /* `rondo recover` added what follows */
};

struct blob container_encode_mark(enum container_mark mark);
struct blob container_encode_tail(uint64_t rank, struct blob streams);
/* Returns the size that some bytes would have as a section's content, with or without the zstd dictionary. */
size_t container_compressed_size(struct arena *arena, struct slice bytes, bool uses_dictionary);

/* Returns whether a file that starts with these bytes could be a trace. */
bool container_has_magic(struct slice start);
/* Reads only the job, without its strings, from the start of a file. On failure the result has 0 ranks. */
struct job container_decode_job(struct slice start);
/* Checks and decompresses a whole file. Fails the arena, with the cause, if the bytes are not a valid trace. */
struct trace_file container_decode(struct arena *arena, struct slice bytes);
/* The same for the result of container_replace(), under the limits of the original file. */
struct trace_file container_decode_part(struct arena *arena, struct slice bytes, uint64_t file_size);
/* Copies a file without its damaged tails, and without the sections that recovery appended. */
void container_copy_valid_sections(struct slice bytes, struct buffer *out);
/* Returns a copy of a file of this version, with other contents for its calls section and its exact times. */
struct slice container_replace(struct arena *arena, struct slice bytes, struct slice calls, struct slice exact);
