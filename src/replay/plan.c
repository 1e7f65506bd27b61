#include "replay/plan.h"

struct planner {
    const struct options *options;
    struct plan plan;
    bool finishes;
    char refusal[256];
};

static const char *refusal_of(const struct planner *planner, const rondo_total *total, const struct step_plan *step)
{
    if (step->replayer == NULL)
        return "this build of Rondo cannot replay it";
    if (total->untraced_handle != NULL)
        return "it uses a handle from a call that Rondo does not trace";
    if (step->action == ACTION_LOWER && has_param_of_kind(total->function, "request"))
        return "the trace has no POSIX calls beneath it; leave out --layer posix";
    if (step->layer != LAYER_POSIX && planner->plan.main_thread >= 0 && planner->plan.main_thread != total->thread)
        return "replay does not support MPI calls from several threads";
    return NULL;
}

static void note_total(const rondo_total *total, void *context)
{
    struct planner *planner = context;
    struct plan *plan = &planner->plan;
    const struct step_plan *step = &plan->steps[total->function->index];
    plan->calls += total->count;
    if (total->depth > 0 && !planner->options->posix_only)
        return;
    const char *refusal = refusal_of(planner, total, step);
    if (refusal != NULL && planner->refusal[0] == '\0')
        (void)snprintf(planner->refusal, sizeof planner->refusal, "%.100s, and %s", total->function->name, refusal);
    if (step->layer != LAYER_POSIX)
        plan->main_thread = total->thread;
    planner->finishes |= strcmp(total->function->role, "finish") == 0;
    if (step->action == ACTION_NOTHING) {
        plan->original_seconds -= total->seconds;
    } else if (step->action != ACTION_LOWER) {
        plan->original[step->layer].seconds += total->seconds;
        plan->original[step->layer].bytes += (double)total->bytes;
    }
}

struct plan plan_make(struct replay *replay)
{
    const rondo_trace *trace = replay->trace;
    struct planner planner = {
        &replay->options, {.main_thread = -1, .original_seconds = rondo_trace_info(trace)->seconds}, false, ""};
    planner.plan.steps = ARENA_NEW(&replay->call_arena, struct step_plan, rondo_function_count(trace));
    for (size_t i = 0; i < rondo_function_count(trace); i++) {
        const rondo_function *function = rondo_function_at(trace, i);
        planner.plan.steps[i] = plan_step(&replay->options, function);
        replay->cancels |= strcmp(function->name, "MPI_Cancel") == 0;
        replay->directories_change |= has_one_of_roles(function, (const char *const[]){"rename", "rmdir", NULL}) ||
                                      strcmp(function->name, "remove") == 0 || strcmp(function->name, "unlinkat") == 0;
    }
    rondo_cursor *cursor = replay_open_cursor(replay, NULL);
    rondo_cursor_totals(cursor, replay->rank, note_total, &planner);
    replay_close_cursor(replay, cursor);
    if (planner.refusal[0] != '\0')
        replay_fail(replay, "rank %d calls %s", replay->rank, planner.refusal);
    if (!planner.finishes)
        replay_fail(replay, "the calls of rank %d stop before MPI_Finalize, so the other ranks would wait for ever",
                    replay->rank);
    if (!replay->options.dry_run)
        planner.plan.steps =
            arena_copy(replay->arena, planner.plan.steps, rondo_function_count(trace) * sizeof(struct step_plan));
    return planner.plan;
}
