/* Findings from the time profile: about waiting, and about the cost of MPI calls. A rule gives a weight to each token
 * that it blames, and makes its finding from those with finding_of_tokens(). */
#pragma once

#include "analyze/diagnose/finding_text.h"
#include "analyze/times/delays.h"
#include "analyze/times/step_places.h"

struct time_judge {
    struct diagnosis *diagnosis;
    const struct time_profile *times;
    struct analysis *analysis;
    struct arena *arena;
    struct vector *findings; /* pointers */
    struct delays delays;
    struct step_places *places; /* NULL until a stretch is named */
    bool *is_explained;         /* by step: a finding counts its time, so that it is no delay of its own */
    double *calls, *bytes;      /* by token, over all ranks */
};

/* Appends the findings of all rules to a vector of pointers in the lasting arena. */
void time_findings_add(struct diagnosis *diagnosis, struct vector *findings);

/* The rules, in call_rules.c, funnel_rule.c and delay_rules.c. */
void judge_locks(struct time_judge *judge);
void judge_mpi_calls(struct time_judge *judge);
void judge_funnel(struct time_judge *judge);
void judge_delays(struct time_judge *judge);

/* Scales the weight of a token that only takes part, so that a line to fix comes before it. */
#define SECONDARY_WEIGHT 1e-6

/* Returns zeros, one for each token or each set of like ranks. */
double *weights_by_token(const struct time_judge *judge);
double *weights_by_rank(const struct time_judge *judge);

static inline size_t token_index(const struct time_judge *judge, const struct token_facts *token)
{
    return (size_t)(token - judge->times->survey->tokens);
}

/* Whether a step's calls are the job's own work: shown by the filter, and not part of start-up. */
static inline bool is_judged(const struct step *step)
{
    return step->token != NULL && !(step->flags & (STEP_HIDDEN | STEP_STARTING));
}

/* Between two MPI calls in quick succession there is no work to fix, so the rules on calls judge such a delay. */
static inline bool is_computation(const struct delay *delay)
{
    const struct step *step = delay->step;
    return !delay->is_in_calls && (step->all.gaps >= 2 * LONGEST_SPIN * step->all.calls || step->token == NULL ||
                                   step->token->facts->layer != LAYER_MPI);
}

/* Says how much time some ranks lose in a step. */
typedef double step_loss(const struct step_times *times);
double loss_by_waiting(const struct step_times *times);

/* Returns each set of like ranks' loss in the tokens that have a weight, and stores the greatest. */
double *losses_by_rank(const struct time_judge *judge, const double *tokens, step_loss *loss, double *greatest);
/* Whether a loss reaches the thresholds for findings about MPI. The second is for a fault that noise cannot feign, and
 * needs only half the share. */
bool is_notable_in_mpi(const struct time_judge *judge, double seconds);
bool is_plainly_notable(const struct time_judge *judge, double seconds);
/* Adds a finding, and sets its lines, calls, ranks and times. The token with the greatest weight comes first. Returns
 * NULL if the filter admits none of the ranks that lose the time. */
struct finding *finding_of_tokens(struct time_judge *judge, const char *rule, double seconds, const double *tokens,
                                  const double *losses);
/* Names the ranks with at least `share` of the greatest weight. */
struct rank_list ranks_with_most(const struct time_judge *judge, const double *weights, double share);
/* Gives a finding the files of the slowest I/O calls on one of its lines. */
void finding_add_files(const struct time_judge *judge, struct finding *finding);
/* Names the computation before a step as a cause of a finding. */
void finding_add_stretch(struct time_judge *judge, struct finding *finding, const struct step *step, double seconds);
/* Names the culprits and stretches of the delays for which a finding's tokens wait. */
void finding_add_delays(struct time_judge *judge, struct finding *finding, const double *tokens);
