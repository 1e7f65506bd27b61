/* Adds sums of calls to the rows of an I/O profile: by group, file, size, bandwidth, time and rank.
 *
 * For each set of like ranks, call rows_add() and rows_add_in_time() for its calls, and then rows_end_ranks(). */
#pragma once

#include "analyze/diagnose/io_profile.h"

/* Where some calls belong. */
struct row_keys {
    struct call_group *group;
    struct file *file;
    size_t size, bandwidth; /* see power_of() */
};

/* Starts as zeros, but for `profile`. */
struct rows {
    struct io_profile *profile;
    struct callers callers;
    struct usage own;            /* of one of the current ranks */
    struct vector groups, files; /* pointers to those that they have used */
    bool is_out_of_order;        /* ranks have come in sets, or not in ascending order */
    int64_t last_rank;
};

/* The sums are those of one rank. rows_add_in_time() spreads them evenly from their first start to their last end. */
void rows_add(struct rows *rows, const struct row_keys *keys, const struct io_sums *sums);
void rows_add_in_time(struct rows *rows, const struct row_keys *keys, const struct io_sums *sums);
void rows_end_ranks(struct rows *rows, struct like_ranks ranks);
/* Call this after the last ranks. */
void rows_finish(struct rows *rows);

/* The same two steps for the heat map alone. */
void heat_map_add(const struct io_profile *profile, const struct io_sums *sums);
void heat_map_end_ranks(const struct io_profile *profile, struct like_ranks ranks);
