/* A first pass over all ranks, which finds what must be known before one rank's time can be divided up: what calls cost
 * when they do not wait, which collectives divide the program into phases, and when MPI starts and ends. */
#pragma once

#include "analyze/times/call_kinds.h"
#include "base/hash_table.h"

/* The calls of one token that can wait, in one size class. */
struct site_cost {
    size_t token;
    uint32_t size_class;
    double calls, bytes; /* on all ranks; the bytes of a wait are those that were posted before it */
    double least_mean;   /* over the ranks */
    double cost;         /* the seconds of a call that does not wait */
    /* Only during the pass. */
    double own_calls, own_seconds;
};

struct token_facts {
    const rondo_site *site; /* NULL if this is no token */
    const struct facts *facts;
    const struct call_kind *kind;
    double ranks;    /* whose main thread calls it */
    bool ends_phase; /* a collective in which all ranks of the job meet */
    struct site_cost *latest;
    uint64_t counted;
};

struct job_survey {
    struct analysis *analysis;
    const struct call_kind *kinds;
    struct visit_needs needs;   /* of a pass that reads every call */
    struct token_facts *tokens; /* by token */
    struct table costs;
    struct vector cost_list; /* pointers */
    bool has_mpi;            /* the trace has the job's MPI calls */
    double start_up;         /* when the last rank returned from MPI_Init */
    double longest_tail;     /* see struct rank_ends */
};

/* Follows where one rank's main thread starts MPI, last meets all other ranks, and ends MPI. Starts as zeros. */
struct rank_ends {
    bool has_started, has_finished;
    double started, met, finished;
};

/* Takes the main thread's calls, in order. */
void rank_ends_add(struct rank_ends *ends, const struct token_facts *token, const struct like_calls *calls);

/* The *tail* is the time from the last meeting to MPI_Finalize. Only there can estimated ranks have drifted apart. */
static inline double rank_tail(const struct rank_ends *ends)
{
    return ends->has_finished && ends->finished > ends->met ? ends->finished - ends->met : 0;
}

/* Covers the ranks that the filter admits, and allocates in the lasting arena. */
struct job_survey *job_survey_take(struct analysis *analysis);
/* Returns the entry for calls of a token that can wait. It makes one if there is none. */
struct site_cost *site_cost_of(struct job_survey *survey, size_t token, uint64_t bytes);

/* Returns the mean bytes that are posted before a token that waits for requests. */
double posted_before(const struct job_survey *survey, const struct token_facts *token);

/* Sets each site's cost. See transfer_costs.c. */
void transfer_costs_estimate(struct job_survey *survey);
