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

/* The offset of a token's last transfer, and its distance from the one before. Starts as zeros. */
struct last_access {
    int64_t offset, step;
};

struct io_function io_function_of(const struct facts *facts);
/* Adds an I/O call of any depth to the pattern of its outermost I/O call. `seconds` is its share of the time. */
void access_pattern_add(struct access_pattern *access, struct analysis *analysis, const rondo_event *event,
                        double seconds, const struct io_function *info, struct file *file, struct last_access *last);
