#include "replay/prepare/rank_plan.h"

#include "model/events/function_facts.h"

#include <math.h>

struct planner {
    struct replay *replay;
    struct rank_plan plan;
    struct vector threads;
    int last_mpi_thread;
    bool has_library, has_own_mpiio, is_libc_only;
    struct layer_totals beneath[LAYERS]; /* nested calls, which may be beneath HDF5 or PnetCDF */
    struct table library_sites;
    char refusal[256];
};

static const char *refusal_of(const rondo_total *total, const struct function_plan *planned)
{
    if (planned->action == ACTION_DESCEND || planned->action == ACTION_NOTHING || total->function->is_unfinished)
        return NULL;
    if (planned->replayer == NULL)
        return "this build of Rondo cannot replay it";
    if (total->untraced_handle != NULL && planned->action != ACTION_LEAVE_OUT)
        return "it uses a handle from a call that Rondo does not trace";
    return NULL;
}

static void note_thread(struct planner *planner, const rondo_total *total, const struct function_plan *planned)
{
    struct arena *arena = &planner->replay->call_arena;
    struct vector *threads = &planner->threads;
    if (threads->count == 0 || VECTOR_ITEMS(arena, threads, int)[threads->count - 1] != total->thread)
        *VECTOR_PUSH(arena, threads, int) = total->thread;
    planner->plan.calls += threads->count == 1 ? total->count : 0;
    if (layer_is_mpi(planned->layer) && planner->last_mpi_thread != total->thread) {
        planner->last_mpi_thread = total->thread;
        planner->plan.mpi_thread_count++;
    }
}

/* Totals do not say what a call was beneath, but a nested call has the call site of the outermost call. */
static void note_posix_of_library(const rondo_total *total, void *context)
{
    struct planner *planner = context;
    if (total->depth == 1 && planner->replay->process->function_plans[total->function->index].layer == LAYER_POSIX &&
        table_get(&planner->replay->call_arena, &planner->library_sites, (uintptr_t)total->site) != 0) {
        planner->beneath[LAYER_POSIX].seconds += total->seconds;
        planner->beneath[LAYER_POSIX].bytes += (double)total->bytes;
    }
}

static void note_total(const rondo_total *total, void *context)
{
    struct planner *planner = context;
    struct rank_plan *plan = &planner->plan;
    const struct function_plan *planned = &planner->replay->process->function_plans[total->function->index];
    bool is_top = total->depth == 0 || planner->replay->options.posix_only;
    note_thread(planner, total, planned);
    planner->has_library |= planned->action == ACTION_DESCEND;
    if (total->depth == 0 && planned->action == ACTION_DESCEND)
        table_put(&planner->replay->call_arena, &planner->library_sites, (uintptr_t)total->site, true);
    planner->has_own_mpiio |= total->depth == 0 && planned->layer == LAYER_MPIIO;
    const char *refusal = is_top ? refusal_of(total, planned) : NULL;
    if (refusal != NULL && planner->refusal[0] == '\0')
        (void)snprintf(planner->refusal, sizeof planner->refusal, "%.100s, and %s", total->function->name, refusal);
    plan->all_calls += total->count;
    plan->finishes |= has_role(total->function, "finish");
    struct layer_totals *totals = is_top ? &plan->original[planned->layer] : &planner->beneath[planned->layer];
    if (planned->action == ACTION_NOTHING) {
        plan->start_seconds += total->seconds;
    } else if (planned->action != ACTION_LOWER && planned->action != ACTION_DESCEND &&
               (is_top || layer_is_mpi(planned->layer) || total->depth == 1 || planner->is_libc_only)) {
        totals->seconds += total->seconds;
        totals->bytes += (double)total->bytes;
    }
}

void layer_totals_add(struct layer_totals sum[LAYERS], const struct layer_totals other[LAYERS], bool sums_seconds)
{
    for (enum layer layer = 0; layer < LAYERS; layer++) {
        double own = sum[layer].seconds, theirs = other[layer].seconds;
        sum[layer].seconds = sums_seconds ? own + theirs : fmax(own, theirs);
        sum[layer].bytes += other[layer].bytes;
    }
}

static struct function_plan *plan_functions(struct replay *replay)
{
    const rondo_trace *trace = replay->trace;
    struct function_plan *plans = ARENA_NEW(replay->arena, struct function_plan, rondo_function_count(trace));
    replay->process->facts = facts_gather(replay->arena, trace, &(struct filter){0});
    for (size_t i = 0; i < rondo_function_count(trace); i++) {
        const rondo_function *function = rondo_function_at(trace, i);
        plans[i] = plan_function(&replay->options, function);
        /* A process may ask about MPI without starting it. */
        if (rondo_trace_info(trace)->is_process_tree && layer_is_mpi(plans[i].layer))
            plans[i].action = ACTION_LEAVE_OUT;
        /* In a filtered trace, a call's partners or the calls that made its handles may be gone. */
        if (rondo_trace_info(trace)->lacks_mpi_calls && layer_is_mpi(plans[i].layer))
            plans[i].action = plans[i].layer == LAYER_MPIIO ? ACTION_DESCEND : ACTION_NOTHING;
        plans[i].is_plain = plans[i].action == ACTION_REISSUE && !plans[i].is_narrowed && plans[i].layer != LAYER_MPIIO;
        replay->cancels |= (plans[i].flags & CALL_CANCELS) != 0;
        replay->has_large_types |= has_role(function, "datatype") && (plans[i].flags & CALL_LARGE_COUNT);
        replay->directories_change |= has_role(function, "rename,rmdir,link") || (plans[i].flags & CALL_MAY_RMDIR);
    }
    return plans;
}

struct rank_plan plan_make(struct replay *replay, bool kept)
{
    const rondo_info *info = rondo_trace_info(replay->trace);
    struct planner planner = {.replay = replay, .last_mpi_thread = -1, .is_libc_only = info->lacks_mpi_calls};
    struct rank_plan *plan = &planner.plan;
    arena_reset(&replay->call_arena);
    if (replay->process->function_plans == NULL)
        replay->process->function_plans = plan_functions(replay);
    rondo_cursor *cursor = replay_open_cursor(replay, NULL);
    rondo_cursor_totals(cursor, replay->rank, note_total, &planner);
    if (planner.has_library && planner.has_own_mpiio && !planner.is_libc_only && !replay->options.posix_only) {
        planner.beneath[LAYER_POSIX] = (struct layer_totals){0};
        rondo_cursor_totals(cursor, replay->rank, note_posix_of_library, &planner);
    }
    replay_close_cursor(replay, cursor);
    if (planner.refusal[0] != '\0')
        replay_fail(replay, "rank %d calls %s", replay->rank, planner.refusal);
    if (info->ranks_disagree)
        replay_fail(replay, "RONDO_LOSSY rounded the ranks' loops differently, so their messages may not match; "
                            "record the job without it");
    if (planner.has_library || planner.is_libc_only)
        layer_totals_add(plan->original, planner.beneath, true);
    plan->original_seconds = info->seconds - plan->start_seconds;
    plan->thread_count = planner.threads.count;
    plan->threads = VECTOR_ITEMS(&replay->call_arena, &planner.threads, int);
    if (kept)
        plan->threads = arena_copy(replay->arena, plan->threads, plan->thread_count * sizeof *plan->threads);
    return *plan;
}

struct rank_plan plan_all_ranks(struct replay *replay)
{
    struct rank_plan all = {0};
    for (replay->rank = 0; replay->rank < rondo_trace_info(replay->trace)->ranks; replay->rank++) {
        struct rank_plan plan = plan_make(replay, false);
        all.original_seconds = plan.original_seconds;
        layer_totals_add(all.original, plan.original, false);
    }
    replay->rank = 0;
    return all;
}
