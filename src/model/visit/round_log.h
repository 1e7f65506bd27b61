/* Logs what one round of a loop changes: the positions in series and tracks, and the state of the pass. Each thing is
 * logged once, with the numbers that it had before the round. Rounds nest as loops do. */
#pragma once

#include "base/arena.h"

enum { DEEPEST_ROUND = 12 };

enum logged_kind {
    LOGGED_WORDS,  /* an array of int64_t */
    LOGGED_SYMBOL, /* a struct walked_symbol, whose numbers are the positions of its readers */
    LOGGED_TRACK,  /* a struct track_reader, whose one number is its position */
};

struct logged {
    enum logged_kind kind;
    void *thing;
    size_t first, count; /* of its numbers in the round's `numbers` */
};

struct round {
    uint64_t serial;
    struct vector things, numbers;
};

struct round_logs {
    struct arena *arena;
    size_t depth;
    uint64_t serial;
    struct round *open[DEEPEST_ROUND];
    struct round pairs[DEEPEST_ROUND][2];
};

/* Starts the log of a round, in whichever of this depth's two logs is not `kept`. */
struct round *round_begin(struct round_logs *logs, const struct round *kept);
void round_end(struct round_logs *logs);
/* Logs a thing in each open round that lacks it. `serial` belongs to the thing, and starts as 0. */
void round_log(struct round_logs *logs, uint64_t *serial, enum logged_kind kind, void *thing, size_t count);

static inline const struct logged *round_things(const struct round_logs *logs, const struct round *round)
{
    return VECTOR_ITEMS(logs->arena, &round->things, struct logged);
}

/* These return one number of a thing, before a round and as it is now. */
static inline uint64_t logged_before(const struct round_logs *logs, const struct round *round,
                                     const struct logged *thing, size_t index)
{
    return VECTOR_ITEMS(logs->arena, &round->numbers, uint64_t)[thing->first + index];
}

uint64_t logged_now(const struct logged *thing, size_t index);

/* Returns whether two rounds, of which the second has just ended, changed the same things by the same amounts. With
 * `has_new_files`, each may also have changed state that belongs to its own files. */
bool rounds_change_alike(const struct round_logs *logs, const struct round *first, const struct round *second,
                         bool has_new_files);
/* Changes all that both rounds have changed, as `count` more such rounds would. */
void rounds_repeat(const struct round_logs *logs, const struct round *first, const struct round *second,
                   uint64_t count);
