/* One pass over a job's calls that adds them up in every way that the diagnosis and the report look at them. Time and
 * bytes are those of the outermost I/O call, which is the one that the program can change. Threads that overlap
 * share their time. */
#pragma once

#include "analyze/diagnose/access_patterns.h"
#include "analyze/diagnose/datasets.h"

enum {
    TIME_LEVELS = 5, /* each cuts a range in four */
    TIME_SLICES = 1 << 2 * TIME_LEVELS,
    TIME_RANGES = (4 * TIME_SLICES - 1) / 3,
    RANK_GROUPS = 1024,
    RANK_BANDS = 64,
    POWERS = 33, /* of four, for sizes and bandwidths */
    NAMED_FILES = 16,
};

struct rank_run {
    int64_t first, last;
};

/* The calls of one line and function on one family of files, whose sizes lie between two powers of four. */
struct cell {
    size_t index;
    const rondo_source *source;
    const struct facts *facts;
    enum deed deed;
    struct family *family;
    const struct dataset *dataset; /* the one whose chunks were cut most */
    double worst_cut;
    struct usage usage;
    struct signs signs;
    struct vector ranks; /* the first runs of them */
    size_t file_count;
    const char *files[NAMED_FILES];
    double by_band[RANK_BANDS]; /* the seconds of the slowest rank in each */
    float by_slice[TIME_SLICES];
};

struct heat {
    double bytes[DIRECTIONS], seconds;
};

struct layer_time {
    double seconds[DEEDS]; /* with the calls beneath */
    double own_seconds;    /* without */
    double calls, bytes;
};

struct census {
    struct analysis *analysis;
    double seconds;                  /* of the run */
    int64_t ranks;                   /* that the filter admits */
    bool lacks_ranks;                /* a partial trace has none of their calls, or only the early ones */
    struct usage times[TIME_RANGES]; /* the whole job first; the quarters of range r are from 4r + 1 on */
    struct usage processes[RANK_GROUPS];
    struct usage sizes[POWERS], bandwidths[POWERS], without_data;
    struct load large[DIRECTIONS]; /* transfers of 1 MiB and more */
    double *rank_seconds;
    struct files files;
    struct datasets datasets;
    struct vector cells; /* pointers */
    struct layer_time layers[LAYERS];
    size_t heat_rows, heat_columns; /* of groups of ranks, and of time */
    struct heat *heat;
};

/* In the analysis's lasting memory. The heat map may have no rows, and has no more than there are ranks. */
struct census *census_take(struct analysis *analysis, size_t heat_rows, size_t heat_columns);
/* Adds a rank's calls to the heat map, spread evenly over the time from the first to the last. */
void heat_map_add(const struct census *census, int64_t rank, const struct load *load);

static inline struct cell *census_cell(const struct census *census, size_t index)
{
    return VECTOR_ITEMS(&census->analysis->lasting, &census->cells, struct cell *)[index];
}

/* Class 0 is below 1, and class n is from 4^(n-1) to below 4^n. */
static inline size_t power_of(double amount)
{
    return amount < 1 ? 0 : amount >= 0x1p63 ? POWERS - 1 : (size_t)(65 - __builtin_clzll((uint64_t)amount)) / 2;
}

/* Which of up to `count` even groups of ranks holds a rank, and the first rank of a group. */
static inline size_t group_of_rank(int64_t rank, int64_t ranks, size_t count)
{
    return (size_t)((uint64_t)rank * smaller(count, (uint64_t)ranks) / (uint64_t)ranks);
}

static inline int64_t first_rank_of(size_t group, int64_t ranks, size_t count)
{
    count = smaller(count, (uint64_t)ranks);
    return (int64_t)((group * (uint64_t)ranks + count - 1) / count);
}
