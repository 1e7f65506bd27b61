/* Calls that a pass takes together: those of one line, in many rounds of its loops and on many like ranks.
 *
 * They agree in every parameter that the pass asked for, except the offset or the file. The offset moves by a fixed
 * step with each round of each loop, and with the rank. The functions here give what depends on offsets or times in
 * closed form. */
#pragma once

#include "base/bytes.h"
#include "rondo/trace.h"

enum { NOTE_COUNT = 4 };

struct like_ranks {
    const uint32_t *ranks; /* ascending */
    size_t count;
};

/* A round of a loop, and how many seconds after the first it began. Between two knots, rounds take equally long. */
struct knot {
    uint64_t round;
    double shift;
};

struct repetition {
    uint64_t rounds;
    int64_t offset_step;
    const struct knot *knots; /* from the first round to the last; NULL without start times */
    size_t knot_count;
    const struct repetition *inner;
};

struct like_calls {
    const rondo_call *call;         /* the first of them on the first rank; it has only the parameters asked for */
    uint64_t count;                 /* on each rank */
    uint64_t files;                 /* among which those are divided equally: more than 1 if each round has another */
    uint64_t bytes;                 /* of each call, as are `seconds` and `longest` */
    double start, seconds, longest; /* see rondo_cursor_longest() */
    const struct repetition *loops; /* the outermost; NULL for one call */
    struct like_ranks ranks;
    int64_t rank_step;         /* how much the offset grows with each 1 in the rank */
    bool has_own_files;        /* each rank has another file, which no other rank uses */
    int64_t notes[NOTE_COUNT]; /* what the pass's follow() wrote */
    void *found;               /* lets follow() pass on what it has looked up for the first call; never compared */
};

/* Returns the number of calls on all ranks. */
static inline uint64_t like_calls_total(const struct like_calls *calls)
{
    return calls->count * calls->ranks.count;
}

/* These two are for calls that have an offset, and cover all ranks. */
void like_calls_offsets(const struct like_calls *calls, int64_t *least, int64_t *greatest);
/* Returns how many of the offsets are multiples of `block`. */
uint64_t like_calls_aligned(const struct like_calls *calls, int64_t block);

/* Returns when the last call ends. */
double like_calls_end(const struct like_calls *calls);

/* Some of the calls, which are spread about evenly from the start of the first to the end of the last. */
struct time_span {
    double from, to;
    double share; /* of the calls */
};

/* Divides the calls into spans, in order of time. A pause of over `resolution` seconds separates two spans. */
void like_calls_visit_spans(const struct like_calls *calls, double resolution,
                            void (*visit)(struct time_span span, void *context), void *context);
