/* Finds where in the program a stretch of computation ran: in the innermost function that is on the stacks of both the
 * calls around it, between two of that function's lines. */
#pragma once

#include "analyze/times/time_profile.h"
#include "model/loops/call_stacks.h"

struct step_places {
    const struct time_profile *profile;
    struct listing_options options;
    struct call_stacks stacks;
    struct token_place *tokens; /* by token */
    size_t learnt;              /* how many of the profile's steps */
};

struct stretch_place {
    const struct call_stack *stack; /* its first `depth` places lead to the function */
    size_t depth;
    const struct stack_place *from, *to; /* in that function; NULL if unknown */
    const char *text;                    /* such as "between halo (main.c:12) and MPI_Barrier (main.c:20)" */
};

/* Allocates in the lasting arena, as do the other functions. */
struct step_places *step_places_open(const struct time_profile *profile);
const struct call_stack *stack_of_token(struct step_places *places, const struct token_facts *token);
/* The step must have depth 0. */
struct stretch_place stretch_place_of(struct step_places *places, const struct step *step);
/* Says what a step's calls are, or the computation before them: "computation in main, between ...". */
const char *work_in_words(struct step_places *places, const struct step *step, bool is_in_calls);

static inline const char *stretch_kind(const struct step *step)
{
    return step->flags & STEP_STARTING ? "start-up" : step->all.spin > 0 ? "polling" : "computation";
}

static inline const char *place_name(const struct stack_place *place)
{
    return place->function != NULL ? place->function : place->address;
}
