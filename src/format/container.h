/* The container of a trace: a checksummed header, and checksummed zstd sections. docs/format.md specifies it. */
#pragma once

#include "compress/merge.h"

enum { FORMAT_VERSION = 2, FILE_HEADER_BYTES = 32 };

/* What is known of the job as a whole. */
struct job {
    uint64_t ranks;
    bool finished;          /* every process that was merged had ended in order, or reached the merge */
    uint64_t start, length; /* in nanoseconds; the start is since 1970 */
    const char *command, *user, *id, *tracer_version;
    bool is_tree;        /* its ranks are processes without MPI */
    bool has_threads;    /* MPI let any thread call it */
    uint64_t lossy;      /* the tolerance of lossy_rounding.h */
    bool ranks_disagree; /* they rounded their loops with MPI calls differently */
    uint64_t run;        /* the number that its journals had, or 0 */
    bool is_filtered, lacks_mpi_calls;
    uint64_t loading;   /* nanoseconds before its start in which the program and its libraries were loaded */
    uint64_t copy_time; /* since 1970, if it was recovered from a copy of the running job, which lacks later calls */
    uint64_t uid;       /* 1 + the user's, or 0 */
    const char *mounts; /* as mount_table.h stores them. For a writer, NULL means those in use of `mount_table` */
    struct slice mount_table; /* the text of /proc/mounts */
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
    struct vector tails;
    uint64_t ranks;  /* of the job, and for a tree those that tails add */
    bool lacks_tail; /* one was announced and is not there, or is damaged */
    bool has_damaged_tail;
    uint64_t late_marks, done_marks;
    size_t calls_bytes, timing_bytes; /* as stored, with the sections' headers */
};

/* The bytes of a trace file. */
struct blob file_encode(const struct job *job, struct blob streams);
/* Sections to append to it. */
enum file_mark {
    MARK_LATE,      /* a node has calls that the trace lacks */
    MARK_DONE,      /* it has added them all */
    MARK_RECOVERED, /* `rondo recover` added what follows */
};

struct blob file_encode_mark(enum file_mark mark);
struct blob file_encode_tail(uint64_t rank, struct blob streams);
/* What some bytes would take as a section's content, with the primer's help or without. */
size_t file_packed_size(struct arena *arena, struct slice bytes, bool is_primed);

/* Whether the first FILE_HEADER_BYTES of a file could be those of a trace. */
bool file_has_magic(struct slice start);
/* Reads only the job, without its texts, from the start of a file. It has no ranks on failure. */
struct job file_decode_job(struct slice start);
/* Fails the arena with the cause if the bytes are no sound trace file. */
struct trace_file file_decode(struct arena *arena, struct slice bytes);
/* Writes the file without its damaged tails, and without what recovery has added. */
void file_copy_sound_sections(struct slice bytes, struct buffer *out);
