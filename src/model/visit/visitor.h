/* Runs a pass over a trace's calls in their order, taking loops whole and like ranks together.
 *
 * A pass has two halves. follow() sees single calls, and does what depends on their order, such as finding the distance
 * from the last access. It writes its results to the call's notes. add() then gets calls that agree in parameters and
 * notes, and only adds them up.
 *
 * The visitor walks two rounds of a loop, and skips the rest if they are bound to be like those. That is so if:
 *
 * - the series that the rounds read are periodic,
 * - both rounds changed the state of follow() by the same amounts, and
 * - none of the comparisons that follow() made would come out differently in a later round.
 *
 * So follow() must declare its state with visit_watch(), and compare offsets with visit_compare(). It may otherwise
 * only add and subtract them. Ranks are taken together in the same way, after the first two. With exact times, add()
 * gets every call by itself. */
#pragma once

#include "model/visit/like_calls.h"

/* Which files may be taken together. Their names differ only in numbers, and the first stands for all. */
enum file_grouping {
    FILES_APART,
    FILES_OF_RANKS,  /* those of like ranks */
    FILES_OF_ROUNDS, /* also those of a loop's rounds; only for visit_ranks(), which may then have to start again */
    FILES_OF_ANY,    /* the same, for a pass that keeps nothing for each file, so that it never has to */
};

/* What a pass reads. */
struct visit_needs {
    /* By function: the parameters that the pass reads, as for rondo_cursor_batches(). It always gets the bytes and the
     * failure. `drifting` may be NULL. It names parameters that only follow() reads, and treats as it does offsets. */
    const uint32_t *params, *drifting;
    bool has_seconds, has_starts; /* starts imply seconds */
    enum file_grouping files;
    bool counts_tracer_time; /* estimated starts include the time that the tracer took, as exact ones do */
    bool has_peer_distances; /* of a peer, only its distance from the rank matters */
};

struct visit;

struct pass {
    struct visit_needs needs;
    /* Starts a rank with fresh state. It may move the cursor. */
    void (*begin)(int64_t rank, void *context);
    /* Returns whether add() should get the call. */
    bool (*follow)(struct visit *visit, struct like_calls *call, void *context);
    /* The calls come in order, but may come long after follow() saw them. All calls of a rank come with the same ranks.
     */
    void (*add)(const struct like_calls *calls, void *context);
    /* Ends the rank, and those that were taken together with it. `begin`, `follow` and `end` may be NULL. */
    void (*end)(struct like_ranks ranks, void *context);
    void *context;
};

struct visit_options {
    bool takes_each_call; /* nothing is taken together */
    /* Gets the number of calls that have been covered since it last ran. May be NULL. */
    void (*progress)(uint64_t calls, void *context);
    void *context;
    uint64_t most_walked; /* if not 0, a pass fails once it has had to read more calls than this */
};

/* Returns NULL if memory is short. */
struct visit *visit_open(rondo_cursor *cursor, struct visit_options options);
void visit_close(struct visit *visit);
/* Both return false on an error, which the cursor then has. visit_ranks() takes the ranks that `admits` accepts, or all
 * if that is NULL. It starts them in ascending order, but a rank may bring later ones with it. */
bool visit_rank(struct visit *visit, const struct pass *pass, int64_t rank);
bool visit_ranks(struct visit *visit, const struct pass *pass, bool (*admits)(int64_t rank, void *filter),
                 void *filter);

/* Returns whether visit_ranks() gave up, because it had taken files together and then met one of them alone. The pass
 * must then be run anew, with FILES_OF_RANKS. */
bool visit_has_given_up(const struct visit *visit);
/* Makes visit_ranks() start no further rank. */
void visit_stop(struct visit *visit);

/* The start of struct visit, which lets the functions below cost nothing among irregular calls. */
struct visit_flags {
    bool logs_state, logs_comparisons;
};

void visit_log_state(struct visit *visit, uint64_t *logged, int64_t *words, size_t count);
void visit_log_comparison(struct visit *visit, int64_t value, uint64_t modulus);

static inline bool visit_is_comparing(const struct visit *visit)
{
    return ((const struct visit_flags *)visit)->logs_comparisons;
}

/* Call this before changing some state. `logged` belongs to that state, and starts as 0. */
ALWAYS_INLINE void visit_watch(struct visit *visit, uint64_t *logged, int64_t *words, size_t count)
{
    if (((const struct visit_flags *)visit)->logs_state)
        visit_log_state(visit, logged, words, count);
}

/* Returns the sign of a - b. */
ALWAYS_INLINE int visit_compare(struct visit *visit, int64_t a, int64_t b)
{
    if (visit_is_comparing(visit))
        visit_log_comparison(visit, wrapping_sub(a, b), 0);
    return (a > b) - (a < b);
}

/* Call this before using the remainder of a division. */
ALWAYS_INLINE void visit_use_remainder(struct visit *visit, int64_t value, int64_t divisor)
{
    if (visit_is_comparing(visit) && divisor > 1)
        visit_log_comparison(visit, value, (uint64_t)divisor);
}
