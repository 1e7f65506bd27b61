#include "analyze/times/step_places.h"

#include "analyze/source/source_lines.h"

struct token_place {
    const struct call_stack *stack;
    /* 1 + the fewest functions that stay on the stack when the program comes to the token, or goes on from it, more
     * than once; or 0. */
    size_t entered_from, left_to;
};

struct step_places *step_places_open(const struct time_profile *profile)
{
    struct analysis *analysis = profile->analysis;
    size_t count = rondo_index_count(analysis->trace);
    struct step_places *places = ARENA_NEW(&analysis->lasting, struct step_places, 1);
    places->profile = profile;
    places->options = source_lines_for_listing(analysis);
    places->stacks = (struct call_stacks){&analysis->lasting, .options = &places->options};
    places->tokens = ARENA_NEW(&analysis->lasting, struct token_place, count + 1);
    for (size_t i = 0; i < count; i++)
        if (profile->survey->tokens[i].site != NULL)
            call_stacks_add(&places->stacks, profile->survey->tokens[i].site);
    return places;
}

static struct token_place *token_place_of(const struct step_places *places, const struct token_facts *token)
{
    return &places->tokens[token - places->profile->survey->tokens];
}

const struct call_stack *stack_of_token(struct step_places *places, const struct token_facts *token)
{
    static const struct call_stack EMPTY;
    if (token == NULL)
        return &EMPTY;
    struct token_place *place = token_place_of(places, token);
    if (place->stack == NULL) {
        struct call_stack *stack = ARENA_NEW(places->stacks.arena, struct call_stack, 1);
        call_stacks_find(&places->stacks, token->site, stack);
        place->stack = stack;
    }
    return place->stack;
}

/* Returns how many functions the two stacks share. Two calls from different lines share nothing beneath those. */
static size_t shared_depth(const struct call_stack *a, const struct call_stack *b)
{
    size_t depth = 0, most = smaller(a->depth, b->depth);
    while (depth < most && a->places[depth] == b->places[depth])
        depth++;
    return depth + (depth < most && place_name(a->places[depth]) == place_name(b->places[depth]));
}

static void lower(size_t *least, size_t depth)
{
    *least = *least == 0 ? depth + 1 : smaller(*least, depth + 1);
}

static void learn_steps(struct step_places *places)
{
    for (; places->learnt < places->profile->steps.count; places->learnt++) {
        const struct step *step = step_at(places->profile, places->learnt);
        if (step->previous == NULL || step->token == NULL || step->all.calls < 2 * step->ranks)
            continue;
        size_t depth = shared_depth(stack_of_token(places, step->previous), stack_of_token(places, step->token));
        lower(&token_place_of(places, step->token)->entered_from, depth);
        lower(&token_place_of(places, step->previous)->left_to, depth);
    }
}

/* Names what the function calls at one end of the stretch. */
static const char *end_in_words(struct arena *arena, const struct call_stack *stack, size_t depth,
                                const struct token_facts *token)
{
    const struct stack_place *own = depth > 0 ? stack->places[depth - 1] : NULL;
    const char *callee = depth < stack->depth ? place_name(stack->places[depth]) : token->facts->function->name;
    return own == NULL || own->file == NULL ? callee : arena_printf(arena, "%s (%s:%d)", callee, own->file, own->line);
}

/* From a function's last call to its first, the stacks cannot tell a loop in that function from one in its caller. So
 * if the program often enters the function at the one call and leaves it at the other, the caller gets the time. */
struct stretch_place stretch_place_of(struct step_places *places, const struct step *step)
{
    struct arena *arena = places->stacks.arena;
    const struct call_stack *from = stack_of_token(places, step->previous), *to = stack_of_token(places, step->token);
    if (step->previous == NULL || step->token == NULL)
        return (struct stretch_place){
            to, .text = step->token != NULL      ? arena_printf(arena, "before %s", step->token->facts->function->name)
                        : step->previous != NULL ? "after the last call"
                                                 : "without any call"};
    learn_steps(places);
    size_t depth = shared_depth(from, to);
    size_t entered = token_place_of(places, step->token)->entered_from,
           left = token_place_of(places, step->previous)->left_to;
    if (entered > 1 && left > 1)
        depth = smaller(depth, larger(entered, left) - 1);
    const char *first = end_in_words(arena, from, depth, step->previous),
               *last = end_in_words(arena, to, depth, step->token);
    struct stretch_place place = {to, depth, depth > 0 ? from->places[depth - 1] : NULL,
                                  depth > 0 ? to->places[depth - 1] : NULL, NULL};
    place.text = strcmp(first, last) == 0 && place.from == place.to
                     ? arena_printf(arena, "between calls of %s", first)
                     : arena_printf(arena, "between %s and %s", first, last);
    return place;
}

const char *work_in_words(struct step_places *places, const struct step *step, bool is_in_calls)
{
    struct arena *arena = places->stacks.arena;
    if (is_in_calls)
        return arena_printf(arena, "%s at %s", step->token->facts->function->name,
                            source_lines_locate(places->profile->analysis, step->token->site)->text);
    struct stretch_place place = stretch_place_of(places, step);
    const char *what = stretch_kind(step);
    return place.to == NULL ? arena_printf(arena, "%s %s", what, place.text)
                            : arena_printf(arena, "%s in %s, %s", what, place_name(place.to), place.text);
}
