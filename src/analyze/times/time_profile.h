/* The time profile: divides each rank's run into computation, MPI transfer, waiting, I/O and start-up, by the places in
 * the program at which it was spent. docs/waiting.md has the method.
 *
 * It always reads all ranks, since a rank's waiting is known only from the others. */
#pragma once

#include "analyze/times/wait_states.h"
#include "compress/times/timing_section.h"

enum spent {
    SPENT_COMPUTING,
    SPENT_TRANSFER,
    SPENT_WAITING,
    SPENT_IO,
    SPENT_STARTING,
    SPENT_UNRECORDED, /* before a child process starts, or after the last call that is known of a process */
    SPENT_KINDS
};

/* In JSON, and for people. */
extern const char *const SPENT_KEYS[SPENT_KINDS], *const SPENT_TITLES[SPENT_KINDS];

enum step_flag {
    STEP_STARTING = 1,    /* until MPI_Init returns */
    STEP_ASIDE = 2,       /* of another thread than the main one, or after MPI_Finalize */
    STEP_HIDDEN = 4,      /* by the filter's layers or files */
    STEP_LOCKED = 8,      /* the thread holds a file lock when it comes to the call */
    STEP_IN_VAIN = 16,    /* a poll that found nothing */
    STEP_AFTER_POLL = 32, /* the call before it was such a poll */
    STEP_ENDS_IO = 64,    /* it waits for non-blocking MPI-IO */
};

/* The times of a step. */
struct step_times {
    double calls, bytes;
    double gaps;             /* the stretch of computation before the calls, and `spin` of it is only polling */
    double spin, spread;     /* see struct gap_total for the spread */
    double seconds, waiting; /* in the calls, with those beneath them */
    double own_waiting;      /* without those */
    double critical_gaps, critical_seconds;
};

/* The calls of one token that follow one other token, or lie beneath one other step, in one phase. A *phase* lasts from
 * one collective in which all ranks meet to the next. */
struct step {
    size_t index;
    const struct step *outer;           /* NULL at depth 0 */
    const struct token_facts *token;    /* NULL for the end of a process without MPI */
    const struct token_facts *previous; /* NULL at the start of a stream, and beneath another call */
    uint32_t phase;                     /* 1 + the token of the collective that began it, or 0 */
    unsigned flags;
    struct step_times all; /* summed over the ranks */
    double ranks;          /* that have it */
    double first, last;    /* seconds into the job */
    size_t own;            /* during the pass: where the current rank's times may be */
};

/* One rank's times of a step. */
struct own_step {
    struct step *step;
    uint64_t stream;
    struct step_times times;
};

/* Some ranks that have the same times. */
struct rank_times {
    struct like_ranks ranks;
    size_t admitted; /* how many of them pass the filter */
    int64_t first_admitted;
    double spent[SPENT_KINDS]; /* adds up to the run */
    double in_mpi;             /* after start-up, also beneath other calls */
    double tracer;             /* the part of the computation that was the tracer's own work */
    double critical;           /* on the critical path */
    const struct group *group; /* has the timeline; may be NULL */
    size_t step_count;
    const struct own_step *steps; /* only those that hold a notable time */
};

struct time_profile {
    struct analysis *analysis;
    const struct job_survey *survey;
    const struct wait_states *states; /* NULL if the waiting is estimated */
    double seconds, bucket_seconds;   /* of the run, and of a bucket of the timeline */
    struct vector steps;              /* pointers to struct step */
    struct vector ranks;              /* struct rank_times, by their first ranks */
    double admitted;
    double mean[SPENT_KINDS]; /* over the admitted ranks */
    double whole;  /* what shares are parts of: the run or, among processes that come and go, their mean life */
    double tracer; /* a mean too */
    bool has_efficiency;
    struct efficiency {
        double parallel, load_balance, communication;
    } efficiency;
};

/* Gets every step of some ranks, with the steps beneath a step after it. */
struct step_observer {
    void (*begin)(const struct time_profile *profile, void *context);
    void (*take)(const struct rank_times *ranks, const struct own_step *steps, size_t count, void *context);
    void *context;
};

/* The trace must have times, and `observer` may be NULL. Allocates in the lasting arena. Under mpiexec all processes
 * call this, and all but the first get NULL. */
struct time_profile *time_profile_build(struct analysis *analysis, const struct step_observer *observer);

/* Splits the time in a step's calls, and that before them. */
void step_split_calls(const struct step *step, const struct step_times *times, double spent[SPENT_KINDS]);
void step_split_gaps(const struct step *step, const struct step_times *times, double spent[SPENT_KINDS]);

static inline struct step *step_at(const struct time_profile *profile, size_t index)
{
    return VECTOR_ITEMS(&profile->analysis->lasting, &profile->steps, struct step *)[index];
}

static inline struct rank_times *rank_times_at(const struct time_profile *profile, size_t index)
{
    return &VECTOR_ITEMS(&profile->analysis->lasting, &profile->ranks, struct rank_times)[index];
}

/* Returns the times whose first rank is this one, or NULL. */
const struct rank_times *times_of_rank(const struct time_profile *profile, int64_t rank);

static inline enum wait_kind wait_of_step(const struct step *step)
{
    return step->token == NULL ? WAIT_NEVER : step->token->kind->wait;
}

/* Whether a step is of the main thread, and beneath no other call. */
static inline bool is_main_step(const struct step *step)
{
    return step->outer == NULL && !(step->flags & STEP_ASIDE);
}

/* Whether the stretch before a step follows a poll that found nothing, and ends in another poll. */
static inline bool is_between_polls(const struct step *step)
{
    return (step->flags & STEP_AFTER_POLL) && wait_of_step(step) == WAIT_POLL;
}

/* Returns the seconds that one of the ranks spends on something in a bucket of the trace's timeline. */
static inline double timeline_seconds(const struct rank_times *rank, size_t bucket, enum measure measure)
{
    return rank->group == NULL ? 0
                               : 1e-9 * rank->group->buckets[bucket][measure] / (double)larger(rank->group->streams, 1);
}

/* Leaves out the waiting in the calls beneath. */
static inline double waiting_at(const struct step_times *times)
{
    return times->own_waiting + times->spin;
}
