/* Goes through several columns of a token side by side, and takes calls together wherever all the columns go round.
 * So it tells how many calls had each combination of some values, and what they moved, in time that follows the stored
 * size of the columns. */
#ifndef RONDO_FORMAT_STRANDS_H
#define RONDO_FORMAT_STRANDS_H

#include "compress/series.h"
#include "format/schema.h"

struct strand {
    struct series series;
    uint64_t width; /* values for each call */
    uint64_t index; /* of `value` */
    int64_t value;
};

/* A call moved amount * unit - shortfall bytes. The strands after those three are keys. */
enum { STRAND_AMOUNT, STRAND_UNIT, STRAND_SHORTFALL, STRAND_KEYS };

struct braid {
    size_t count;
    struct strand strands[STRAND_KEYS + SCHEMA_MOST_COLUMNS];
    bool splits_sizes; /* calls whose sizes drift are taken in parts, of about one size each */
    /* Takes some calls whose keys all equal those of call number `first`. */
    void (*take)(struct braid *braid, uint64_t first, uint64_t calls, uint64_t bytes);
};

struct strand strand_of(struct series series, uint64_t width);
/* Quickest for indexes that follow one another. */
int64_t strand_at(struct strand *strand, uint64_t index);

/* What one call moved. */
uint64_t braid_bytes_of(struct braid *braid, uint64_t call);
/* Hands each of the first `calls` calls to braid->take once. */
void braid_follow(struct braid *braid, uint64_t calls);

#endif
