#include "model/events/passes.h"

static void count_calls(uint64_t calls, void *analysis)
{
    analysis_count_calls(analysis, calls);
}

static void close_visit(void *visit)
{
    visit_close(visit);
}

/* Only the outer visit counts for the progress bar. */
static struct visit *begin_visit(struct analysis *analysis)
{
    struct visit **visit = &analysis->visits[analysis->open_visits++];
    if (*visit != NULL)
        return *visit;
    *visit = visit_open(analysis->cursor, (struct visit_options){analysis->takes_each_call,
                                                                 analysis->open_visits == 1 ? count_calls : NULL,
                                                                 analysis, analysis->most_walked});
    if (*visit == NULL)
        arena_fail(&analysis->lasting, ARENA_NO_MEMORY);
    analysis_defer(analysis, close_visit, *visit);
    return *visit;
}

static void end_visit(struct analysis *analysis)
{
    analysis->open_visits--;
    analysis_check_cursor(analysis, analysis->cursor);
}

static struct visit_needs with_filter(const struct analysis *analysis, struct visit_needs needs)
{
    needs.files = analysis->filter->has_pattern ? FILES_APART : needs.files;
    return needs;
}

static bool admits_rank(int64_t rank, void *filter)
{
    return filter_admits_rank(filter, rank);
}

bool analysis_visit(struct analysis *analysis, struct pass pass)
{
    struct visit *visit = begin_visit(analysis);
    pass.needs = with_filter(analysis, pass.needs);
    analysis->calls = 0;
    visit_ranks(visit, &pass, admits_rank, analysis->filter);
    progress_clear(&analysis->progress);
    end_visit(analysis);
    return !visit_has_given_up(visit);
}

void analysis_visit_rank(struct analysis *analysis, struct pass pass, int64_t rank)
{
    pass.needs = with_filter(analysis, pass.needs);
    visit_rank(begin_visit(analysis), &pass, rank);
    end_visit(analysis);
}

struct rank_classes analysis_rank_classes(struct analysis *analysis, struct visit_needs needs)
{
    needs = with_filter(analysis, needs);
    arena_reset(&analysis->arena);
    struct rank_classes all = rank_classes_find(
        &analysis->arena, analysis->trace, analysis->takes_each_call ? NULL : &needs, admits_rank, analysis->filter);
    return (struct rank_classes){
        all.count, NULL, arena_copy(&analysis->lasting, all.members, all.starts[all.count] * sizeof *all.members),
        arena_copy(&analysis->lasting, all.starts, (all.count + 1) * sizeof *all.starts)};
}

uint32_t *params_of_files(struct analysis *analysis)
{
    size_t count = rondo_function_count(analysis->trace);
    uint32_t *params = ARENA_NEW(&analysis->lasting, uint32_t, count + 1);
    for (size_t i = 0; i < count; i++)
        params[i] = param_bit(analysis->facts[i].file);
    return params;
}

int64_t running_calls_follow(struct running_calls *stack, struct analysis *analysis, const rondo_call *call)
{
    size_t depth = call->stream == stack->stream ? smaller((uint64_t)call->depth, stack->open) : 0;
    struct call_nesting *own = &stack->levels[smaller(depth, CALL_DEPTHS - 1)];
    stack->stream = call->stream;
    stack->open = depth + 1;
    *own = (struct call_nesting){.layer = (uint8_t)facts_of(analysis, call)->layer,
                                 .parent_layer = LAYERS,
                                 .is_admitted = analysis_admits(analysis, call)};
    if (depth > 0) {
        const struct call_nesting *parent = own - 1;
        own->admitted_above = (uint16_t)(parent->admitted_above | (unsigned)parent->is_admitted << parent->layer);
        own->parent_layer = parent->layer;
        own->has_parent = true;
        own->is_parent_admitted = parent->is_admitted;
    }
    int64_t note;
    memcpy(&note, own, sizeof note);
    return note;
}
