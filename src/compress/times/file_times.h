/* Records how a token's durations divide among the files of one name pattern.
 *
 * A tally remembers only the file of its latest calls, and its total before those calls. Their time is added to that
 * file's entry when a call on another file comes, so a run of calls on one file costs nothing here.
 *
 * The table is set-associative and bounded. Once it is full, a new file evicts the lightest entry of its set and
 * inherits its weight, as in the Space-Saving algorithm. So a file misses at most a few thousandths of the stream's
 * time. */
#pragma once

#include "base/hash_table.h"
#include "compress/times/histogram.h"

enum { FILE_TIME_WAYS = 8, FILE_TIME_MOST_SETS = 512 };

/* A tally's latest calls, which were all on one file. A zeroed run has no calls. */
struct file_run {
    int64_t not_row; /* the last call's name row, complemented so that a zeroed run matches no row */
    uint32_t file;   /* a hash of its name, never 0 */
    struct tally_bin before;
};

struct file_time {
    ref tally; /* only a key; 0 in a free entry */
    uint32_t file;
    int64_t row; /* any row that has the file's name */
    struct tally_bin total;
    uint64_t inherited; /* if not 0, earlier calls on the file may be missing from the total */
};

struct file_table {
    uint32_t sets; /* a power of two */
    uint32_t has_evicted;
    struct file_time entries[];
};

/* The hashes of a name's latest rows. Each open adds a row, and the hashes show when two rows name the same file. A
 * reader of the image does not use them. */
struct row_hashes {
    ref items;
    uint32_t capacity;
};

/* Rows must be added in order, from 0. */
void row_hashes_add(struct arena *arena, struct row_hashes *hashes, uint64_t row, uint64_t hash);

/* A row that has been forgotten counts as a file of its own, until the export looks its name up. */
static inline uint32_t row_hashes_get(const struct arena *arena, struct row_hashes hashes, uint64_t rows, uint64_t row)
{
    if (rows - 1 - row >= hashes.capacity)
        return (uint32_t)(row * HASH_MULTIPLIER >> 32) | 1;
    return ((const uint32_t *)arena_at(arena, hashes.items))[row & (hashes.capacity - 1)];
}

/* Adds calls to their file's entry. Does nothing and returns false if the table must grow first. */
bool file_table_add(const struct arena *arena, ref table, const struct file_time *calls);
/* Makes the table, or replaces it by a larger one. */
void file_table_grow(struct arena *arena, ref *table);
