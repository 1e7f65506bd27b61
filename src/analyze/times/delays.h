/* Finds the causes of a job's waiting in MPI: which rank was late, and what it was doing. docs/waiting.md has the
 * method. With exact times the late rank is known, and only its work must be found. */
#pragma once

#include "analyze/times/time_profile.h"

/* Some work that made other ranks wait. */
struct delay {
    const struct step *step;
    bool is_in_calls;                 /* the work is the step's calls, and not the computation before them */
    const struct rank_times *culprit; /* NULL if unknown */
    bool is_steady;                   /* the culprit takes longer over it than the mean rank, in sum */
    const struct token_facts *waits_in;
    double seconds;     /* of waiting, as a mean over all ranks */
    double own, excess; /* the culprit's time for that work, and by how much that exceeds the mean */
};

struct delays {
    size_t count;
    const struct delay *items;
};

/* Allocates in the lasting arena. Waiting that no work explains is left out. */
struct delays delays_find(const struct time_profile *profile);

static inline double work_of(const struct step_times *times, bool is_in_calls)
{
    return is_in_calls ? times->seconds - times->waiting : times->gaps - times->spin;
}
