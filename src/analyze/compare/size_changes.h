/* Finds the transfer sizes that differ between two runs: those of each I/O function on each pair of files, and those
 * of each MPI function's messages. docs/comparing.md says what counts as a change. */
#pragma once

#include "analyze/compare/file_pairs.h"

enum { KEPT_SIZES = 16 };

/* One run's successful calls. All is summed over the ranks. */
struct transfer_sizes {
    uint64_t calls, bytes, least, greatest;
    double seconds;
    size_t size_count; /* KEPT_SIZES + 1 if there are more different sizes than are kept */
    uint64_t sizes[KEPT_SIZES];
};

struct size_change {
    const rondo_function *function;
    const struct file_pair *files;
    struct transfer_sizes of[RUNS];
};

struct size_changes {
    size_t count;
    const struct size_change **items; /* the greatest change in time first */
};

struct size_collector;

/* Allocates in the arena of the pairs, as the other two do. */
struct size_collector *sizes_open(const struct file_pairs *pairs);
/* Call this within analysis_try() of that run. */
void sizes_add_run(struct size_collector *collector, size_t run);
struct size_changes sizes_compare(const struct size_collector *collector);

static inline double mean_size(const struct transfer_sizes *sizes)
{
    return ratio_of((double)sizes->bytes, (double)sizes->calls);
}
