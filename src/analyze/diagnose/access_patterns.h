/* What the rules need to know beyond a load: what went on beneath a call, and how accesses follow one another. */
#pragma once

#include "analyze/diagnose/file_families.h"

/* Reads and writes as `rondo stats` counts them, with those that failed. */
struct transfers {
    double calls[DIRECTIONS], bytes[DIRECTIONS];
};

struct signs {
    struct transfers of_disk, of_independent; /* for the wording */

    /* Of the transfers of POSIX and stdio, which may be the calls themselves. */
    double disk_transfers, disk_bytes, disk_seconds;
    double erratic;            /* they went backward, by another step than before */
    double misaligned, blocks; /* those that began within a block, and the sum of those blocks' sizes */
    double reread_bytes;
    double synchronous; /* writes to a file that was opened with O_SYNC or O_DSYNC */

    double mpiio_bytes, independent, collective; /* the last two count MPI-IO's transfers */
    double mpi_seconds, mpiio_seconds, seconds_beneath_mpiio;
    double chunk_bytes;                /* of the chunks that a selection touched */
    double repeats, repeatedly_synced; /* syncs of a file that had been synced, and the bytes between */
};

/* What is worked out once for a function. */
struct reading {
    enum deed deed;
    bool is_open;
    int flags, block_size, stripe_size;
};

/* The last transfer of one token. Zeroed at first. */
struct gait {
    int64_t offset, step;
};

struct reading reading_of(const struct facts *facts);
/* For an I/O call at any depth, whose outermost I/O call has these signs. `seconds` is its share of the time. */
void signs_note(struct signs *signs, struct analysis *analysis, const rondo_event *event, double seconds,
                const struct reading *reading, struct file *file, struct gait *gait);
