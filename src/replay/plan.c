#include "replay/plan.h"

#include "format/schema.h"

const char *const LAYER_NAMES[LAYERS] = {"posix", "mpiio", "mpi"};

/* NULL unless this build has a function of that name with the same parameters. */
static const struct replayer *find_replayer(const rondo_function *function, struct slice name)
{
    const struct replayer *replayer = REPLAYERS;
    struct layout layout;
    while (replayer->name != NULL && !slice_equal(slice_of_string(replayer->name), name))
        replayer++;
    if (replayer->name == NULL || !layout_parse(slice_of_string(replayer->descriptor), &layout) ||
        layout.param_count != function->param_count || !slice_equal(layout.role, slice_of_string(function->role)) ||
        !slice_equal(layout.layer, slice_of_string(function->layer)))
        return NULL;
    for (size_t i = 0; i < layout.param_count; i++)
        if (strcmp(layout.params[i].kind->name, function->params[i].kind) != 0 ||
            layout.params[i].is_array != function->params[i].is_array)
            return NULL;
    return replayer;
}

static bool has_one_of_roles(const rondo_function *function, const char *const *roles)
{
    while (*roles != NULL && strcmp(*roles, function->role) != 0)
        roles++;
    return *roles != NULL;
}

static enum action action_of(const struct options *options, const rondo_function *function,
                             const struct step_plan *step)
{
    static const char *const AUTOMATIC[] = {"start", "finish", NULL};
    static const char *const MESSAGING[] = {"send", "receive", "exchange", "probe", "wait", "test", "request", NULL};
    if (has_one_of_roles(function, AUTOMATIC))
        return ACTION_NOTHING;
    if (step->replayer == NULL || step->replayer->reissue == NULL)
        return ACTION_LEAVE_OUT;
    if (options->posix_only && step->layer == LAYER_MPIIO)
        return ACTION_LOWER;
    if (options->io_only && step->layer == LAYER_MPI && has_one_of_roles(function, MESSAGING))
        return ACTION_EMPTY;
    if (options->io_only && step->layer == LAYER_MPI && strcmp(function->role, "collective") == 0)
        return ACTION_SYNCHRONISE;
    return ACTION_REISSUE;
}

static struct step_plan plan_step(const struct options *options, const rondo_function *function)
{
    struct slice name = slice_of_string(function->name);
    struct step_plan step = {.replayer = find_replayer(function, name)};
    while (step.layer + 1 < LAYERS && !is_in_layer(function, LAYER_NAMES[step.layer]))
        step.layer++;
    if (step.replayer == NULL && name.size > 2 && strcmp(function->name + name.size - 2, "_c") == 0) {
        step.replayer = find_replayer(function, (struct slice){name.data, name.size - 2});
        step.is_narrowed = true;
    }
    /* MPI 3 removed the old name. */
    if (step.replayer == NULL && strcmp(function->name, "MPI_Errhandler_set") == 0)
        step.replayer = find_replayer(function, slice_of_string("MPI_Comm_set_errhandler"));
    step.action = action_of(options, function, &step);
    return step;
}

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
            arena_copy(&replay->arena, planner.plan.steps, rondo_function_count(trace) * sizeof(struct step_plan));
    return planner.plan;
}
