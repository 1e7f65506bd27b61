/* Sums of I/O calls. struct io_sums has the plain sums, and struct usage adds what is known about ranks and files.
 * Ranks, or sets of like ranks, must be added one after another, so that a usage needs no memory for each rank. */
#pragma once

#include "base/command/units.h"
#include "model/events/thread_overlap.h"

/* What an I/O call does. The first two are the directions, and index the arrays of DIRECTIONS items. */
enum io_op { OP_READ, OP_WRITE, OP_META, OP_SEEK, OP_SYNC, OP_OTHER, OP_KINDS };
enum { DIRECTIONS = 2 };

struct io_sums {
    double calls, transfers[DIRECTIONS], bytes[DIRECTIONS];
    double seconds, transfer_seconds; /* where a rank's threads overlap, these are shares: see thread_overlap.h */
    double first, last;               /* the first start and the last end, in seconds into the job */
    double thread_seconds;            /* the calls' whole durations */
};

/* One thread on each of some like ranks. */
struct callers {
    int64_t rank; /* the last of them */
    int64_t count;
    int thread;
};

/* One rank's part of a usage. `seconds` is the time in which any of its threads was in one of the calls. */
struct rank_part {
    int64_t rank;
    double seconds, bytes;
};

/* Starts as zeros. */
struct usage {
    struct io_sums sums;
    int64_t ranks;
    double rank_seconds;                       /* the sum over all ranks' parts */
    struct busy_time busy;                     /* of the latest rank */
    struct rank_part latest, slowest, largest; /* the last rank added, and those with most time and most bytes */
    uint64_t latest_file;
    struct file_sample *files; /* NULL until there are two files */
    double counted_files;      /* by files_count_in(), or 0 */
    double like_files;         /* those that stand for each other, which the sample lacks */
    bool has_uncounted_files;
};

void sums_add(struct io_sums *sum, const struct io_sums *part);
/* Returns the sums of a share of the calls, or of several times the calls. */
struct io_sums sums_scaled(const struct io_sums *sums, double factor);
/* `sums` are those of each caller. `file` is the hash of the file's path, or 0 for none. */
void usage_add(struct arena *arena, struct usage *usage, const struct io_sums *sums, struct callers callers,
               uint64_t file);
/* Adds some ranks that each have the usage `own`, without its files. */
void usage_add_ranks(struct usage *usage, const struct usage *own, struct callers callers);
void usage_add_file(struct arena *arena, struct usage *usage, uint64_t file);
/* Adds only the files of another usage. */
void usage_add_files(struct arena *arena, struct usage *usage, const struct usage *other);
/* Returns the number of files. It is exact up to 1,024, or if files_count_in() saw them all, and else within 10%. */
double usage_files(const struct usage *usage);

static inline double sums_bytes(const struct io_sums *sums)
{
    return sums->bytes[OP_READ] + sums->bytes[OP_WRITE];
}

static inline double sums_transfers(const struct io_sums *sums)
{
    return sums->transfers[OP_READ] + sums->transfers[OP_WRITE];
}

/* Returns the mean size of a transfer. */
static inline double sums_mean_size(const struct io_sums *sums)
{
    return ratio_of(sums_bytes(sums), sums_transfers(sums));
}

/* Returns the bandwidth of one process while it reads or writes. */
static inline double sums_bandwidth(const struct io_sums *sums)
{
    return ratio_of(sums_bytes(sums), sums->transfer_seconds);
}

/* Returns which of `count` equal parts of a whole holds a value. A value outside goes to the nearest part. */
static inline size_t part_holding(double value, double whole, size_t count)
{
    double part = ratio_of(value, whole) * (double)count;
    return part >= (double)count ? count - 1 : part > 0 ? (size_t)part : 0;
}

/* Returns the share of the calls that falls in one of `count` equal parts of the run, if they are spread evenly. */
static inline double sums_share_in(const struct io_sums *sums, double run, size_t count, size_t part)
{
    double width = run / (double)count;
    double from = part == 0 ? sums->first : fmax(sums->first, width * (double)part);
    double to = part + 1 == count ? sums->last : fmin(sums->last, width * (double)(part + 1));
    return sums->last > sums->first && run > 0 ? fmax(0, to - from) / (sums->last - sums->first) : 1;
}
