/* Measures how a group of calls accesses its files: what the layers beneath did, and whether accesses were random,
 * misaligned, repeated or synchronous. io_profile.c feeds it every I/O call, and the rules read the result. */
#pragma once

#include "analyze/diagnose/file_families.h"

/* Reads and writes as `rondo stats` counts them, including failed calls. */
struct transfers {
    double calls[DIRECTIONS], bytes[DIRECTIONS];
};

/* Every member must be a double, because findings.c adds two of these as arrays. */
struct access_pattern {
    struct transfers of_disk, of_independent; /* for the text of findings: POSIX and stdio, and independent MPI-IO */

    /* The successful POSIX and stdio transfers: the calls themselves, or the calls beneath them. */
    double disk_transfers, disk_bytes, disk_seconds;
    double erratic;            /* transfers that went backward, by a different step than the one before */
    double misaligned, blocks; /* transfers that began inside a block, and the sum of those blocks' sizes */
    double reread_bytes;       /* that the same rank had read before */
    double synchronous;        /* writes to a file that was opened with O_SYNC or O_DSYNC */

    double mpiio_bytes, independent, collective; /* the last two count MPI-IO transfers */
    double mpi_seconds, mpiio_seconds, seconds_beneath_mpiio;
    double chunks, chunk_bytes;        /* that the selections touched, counted for each selection */
    double repeats, repeatedly_synced; /* syncs of a file that was synced before, and the bytes written between */
};

/* A function's kind of operation and the indexes of its parameters, which are looked up once. */
struct io_function {
    enum io_op op;
    bool is_open;
    int flags, block_size, stripe_size;
};

/* The offset of a token's last transfer on one rank, and its distance from the one before. */
struct last_access {
    int64_t offset, step;
    uint64_t logged; /* for visit_watch() */
    int64_t rank;    /* 1 + the rank that this is about */
};

/* The notes of an I/O call. A transfer of a dataset keeps its struct touched_chunks from NOTE_BYTES on. */
enum { NOTE_NESTING, NOTE_TRAITS, NOTE_BYTES, NOTE_BLOCK };

struct io_function io_function_of(const struct facts *facts);
/* Returns the parameters that the two functions below read. They are the halves of a pass, for I/O calls of any depth.
 */
uint32_t access_pattern_params(const struct io_function *info, const struct facts *facts);
void access_pattern_follow(struct visit *visit, struct analysis *analysis, struct like_calls *calls,
                           const struct io_function *info, struct file *file, struct last_access *last);
/* Adds calls to the pattern of their outermost I/O call. `seconds` is their share of the time on all ranks. */
void access_pattern_add(struct access_pattern *access, const struct facts *facts, const struct like_calls *calls,
                        double seconds, const struct io_function *info, struct file *file);
