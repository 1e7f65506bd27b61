/* Rewrites values that are drawn without replacement, such as the indexes that MPI_Waitany returns, or the sources of
 * wildcard receives. The values form rounds in which no value occurs twice. Each becomes its rank among the members of
 * the alphabet that the round has not drawn yet, which is a choice among ever fewer. */
#pragma once

#include "compress/coding/sequence.h"
#include "compress/series.h"

enum { DRAWS_MOST_MEMBERS = 4096 };

struct draws {
    struct sequence alphabet; /* the distinct values, in rising order */
    struct sequence rounds;   /* the length of each */
    struct sequence ranks;
};

enum { DRAWS_MOST_HINTS = 2 };

/* Stored series that may give, beside each value, the length of its round, as MPI_Waitany's count does. The values
 * alone can often be split in several ways. */
struct draws_hints {
    struct split_series series[DRAWS_MOST_HINTS];
    size_t count;
};

/* Returns false if the values do not look like draws, which means that few rounds take a whole leading part of the
 * alphabet. Otherwise the ranks replace the values. Its work takes memory from `spare`. */
bool draws_of_values(struct arena *arena, struct arena *spare, struct sequence values, struct draws_hints hints,
                     struct draws *draws);
void draws_write_alphabet(struct buffer *out, struct sequence alphabet);
struct sequence draws_read_alphabet(struct input *input);
/* Returns for each draw how many its round has left, itself included. That is the context of its rank. */
struct sequence draws_left(struct arena *arena, struct sequence rounds);
/* Undoes draws_of_values(). The rounds must have passed draws_left(). */
struct sequence draws_values(struct arena *arena, const struct draws *draws);
