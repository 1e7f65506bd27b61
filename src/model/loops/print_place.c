/* Finds where a loop is in the source: in the innermost function that is on the stacks of all its calls. */
#include "model/loops/listing.h"

/* The places on which the stacks so far agree, and the lines at which they go on from there. */
struct meeting {
    struct call_stack stack; /* of the first call */
    size_t common;           /* SIZE_MAX before the first call */
    int first_line, last_line;
    bool is_in_one_function;
};

static void meet(struct meeting *meeting, const struct call_stack *stack)
{
    size_t depth = 0;
    if (meeting->common == SIZE_MAX)
        meeting->stack = *stack;
    while (depth + 1 < stack->depth && depth + 1 < meeting->stack.depth && depth < meeting->common &&
           stack->places[depth] == meeting->stack.places[depth] &&
           stack->places[depth + 1]->function == meeting->stack.places[depth + 1]->function)
        depth++;
    const struct stack_place *first = meeting->stack.places[depth], *place = stack->places[depth];
    if (depth < meeting->common) {
        meeting->common = depth;
        meeting->first_line = meeting->last_line = first->line;
        meeting->is_in_one_function = true;
    }
    meeting->is_in_one_function &= place->function == first->function;
    if (place->function == first->function && place->file == first->file) {
        meeting->first_line = place->line < meeting->first_line ? place->line : meeting->first_line;
        meeting->last_line = place->line > meeting->last_line ? place->line : meeting->last_line;
    }
}

static void meet_calls(struct listing *listing, struct meeting *meeting, const struct entry *entry)
{
    if (entry->is_call) {
        struct call_stack stack;
        call_stacks_find(&listing->stacks, token_site(listing->loops->trace, entry->entity), &stack);
        if (stack.depth > 0)
            meet(meeting, &stack);
    }
    for (entry = entry->children; entry != NULL; entry = entry->next)
        if (entry->count.member_count > 0)
            meet_calls(listing, meeting, entry);
}

void learn_stacks(struct listing *listing)
{
    const rondo_trace *trace = listing->loops->trace;
    listing->stacks = (struct call_stacks){.arena = &listing->loops->arena, .options = listing->options};
    for (size_t e = 0; e < trace->calls.entity_count; e++)
        if (trace->calls.entities[e].type == ENTITY_TOKEN)
            call_stacks_add(&listing->stacks, token_site(trace, e));
}

bool find_loop_place(struct listing *listing, const struct entry *entry, char text[LONGEST_PLACE])
{
    struct meeting meeting = {.common = SIZE_MAX};
    meet_calls(listing, &meeting, entry);
    if (meeting.common == SIZE_MAX)
        return false;
    const struct stack_place *place = meeting.stack.places[meeting.common];
    /* The function that holds the loop is beyond the recorded frames. */
    const char *around = meeting.is_in_one_function ? "" : "around ";
    char lines[32];
    snprintf(lines, sizeof lines, meeting.first_line == meeting.last_line ? "%d" : "%d-%d", meeting.first_line,
             meeting.last_line);
    if (place->file != NULL && place->function != NULL)
        snprintf(text, LONGEST_PLACE, "%s%s:%s (%s)", around, place->file, lines, place->function);
    else if (place->file != NULL)
        snprintf(text, LONGEST_PLACE, "%s%s:%s", around, place->file, lines);
    else
        snprintf(text, LONGEST_PLACE, "%s%s", around, place->function != NULL ? place->function : place->address);
    return true;
}
