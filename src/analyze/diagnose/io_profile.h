/* The I/O profile: one pass over a job's calls, which sums them in every way that the diagnosis and the report need.
 *
 * Time and bytes go to the outermost I/O call, since that is the call that the program can change. Where a rank's
 * threads overlap, they share their time (see thread_overlap.h). */
#pragma once

#include "analyze/diagnose/access_patterns.h"
#include "analyze/diagnose/datasets.h"

enum {
    TIME_LEVELS = 5, /* each level cuts a time range in four */
    TIME_SLICES = 1 << 2 * TIME_LEVELS,
    TIME_RANGES = (4 * TIME_SLICES - 1) / 3,
    RANK_GROUPS = 1024,
    RANK_BANDS = 64,
    POWERS = 33, /* classes of size and of bandwidth; see power_of() */
    NAMED_FILES = 16,
    LARGE_TRANSFER = 1 << 20,
};

struct rank_run {
    int64_t first, last;
};

/* The outermost I/O calls of one source line and function, on one family of files, in one size class. This is the unit
 * that a rule blames. */
struct call_group {
    size_t index;
    const rondo_source *source;
    const struct facts *facts;
    enum io_op op;
    struct family *family;
    const struct dataset *dataset; /* the dataset whose selections touch most excess chunk bytes, or NULL */
    double excess_bytes;
    struct usage usage;
    struct access_pattern access;
    struct vector ranks;     /* struct rank_run, up to a limit */
    struct vector rank_sets; /* struct like_ranks that came out of order, until the profile is complete */
    size_t file_count;
    const char *files[NAMED_FILES];
    double by_band[RANK_BANDS];  /* the seconds of the slowest rank in each of up to 64 bands of ranks */
    float by_slice[TIME_SLICES]; /* the seconds in each time slice of the run */
};

struct heat {
    double bytes[DIRECTIONS], seconds;
};

struct layer_time {
    double seconds[OP_KINDS]; /* including the calls beneath */
    double own_seconds;       /* excluding them */
    double calls, bytes;
};

struct io_profile {
    struct analysis *analysis;
    double seconds;                  /* of the run */
    int64_t ranks;                   /* that the filter admits */
    bool lacks_ranks;                /* the trace is partial, and some rank's calls are missing or cut short */
    struct usage times[TIME_RANGES]; /* [0] is the whole job; the four quarters of range r start at 4r + 1 */
    struct usage processes[RANK_GROUPS];
    struct usage sizes[POWERS], bandwidths[POWERS], without_data;
    struct io_sums large[DIRECTIONS]; /* transfers of 1 MiB and more */
    double *rank_seconds;             /* the I/O time of each rank */
    struct files files;
    struct datasets datasets;
    struct vector groups; /* pointers to struct call_group */
    struct layer_time layers[LAYERS];
    size_t heat_rows, heat_columns; /* a row is a group of ranks, and a column a time range */
    struct heat *heat;              /* has one more row, in which the current ranks are added up */
};

/* Builds the profile in the analysis's lasting arena. Pass 0 rows for no heat map; it gets at most one row per rank. */
struct io_profile *io_profile_build(struct analysis *analysis, size_t heat_rows, size_t heat_columns);

static inline struct call_group *profile_group(const struct io_profile *profile, size_t index)
{
    return VECTOR_ITEMS(&profile->analysis->lasting, &profile->groups, struct call_group *)[index];
}

/* Returns the class of a size or bandwidth. Class 0 is below 1, and class n is from 4^(n-1) to below 4^n. */
static inline size_t power_of(double amount)
{
    return amount < 1 ? 0 : amount >= 0x1p63 ? POWERS - 1 : (size_t)(65 - __builtin_clzll((uint64_t)amount)) / 2;
}
