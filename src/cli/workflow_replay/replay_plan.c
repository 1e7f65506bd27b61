#include "cli/workflow_replay/replay_plan.h"

#include "base/launcher.h"
#include "base/sort.h"
#include "convert/filter/trace_parts.h"

struct stage_planner {
    struct arena *arena;
    struct vector stages, cuts;
};

static const rondo_process *launcher_of(const struct set_member *member)
{
    const rondo_process *process = member->started_by;
    bool is_launched = process != NULL && process->joined_mpi_job && process->parent != NULL &&
                       is_launcher_program(process->parent->program);
    process = is_launched ? process->parent : process;
    return process != NULL && process->has_ended && (process->is_untraced || process->joined_mpi_job) ? process : NULL;
}

static void add_whole(struct stage_planner *planner, const struct set_member *member)
{
    const rondo_process *launcher = launcher_of(member);
    double from = member->offset, to = from + member->info->seconds;
    double launched = launcher == NULL ? from : member->parent->offset + launcher->start;
    *VECTOR_PUSH(planner->arena, &planner->stages, struct replay_stage) = (struct replay_stage){
        member, {0},      rondo_process_at(member->trace, 0)->program,         member->info->ranks, from,
        to,     launched, launcher == NULL ? to : launched + launcher->seconds};
}

static void add_parts(struct analysis *analysis, const struct set_member *member, void *data)
{
    struct stage_planner *planner = data;
    struct vector parts = {0};
    trace_cut(analysis, VECTOR_ITEMS(planner->arena, &planner->cuts, double), planner->cuts.count, planner->arena,
              &parts);
    for (size_t i = 0; i < parts.count; i++) {
        struct trace_part part = VECTOR_ITEMS(planner->arena, &parts, struct trace_part)[i];
        double from = member->offset + part.from, to = member->offset + part.to;
        *VECTOR_PUSH(planner->arena, &planner->stages, struct replay_stage) = (struct replay_stage){
            member,     part.file, (part.main != NULL ? part.main : rondo_process_at(member->trace, 0))->program,
            part.ranks, from,      to,
            from,       to};
    }
}

static int earlier_first(const void *left, const void *right)
{
    return compare_descending(*(const double *)right, *(const double *)left);
}

/* Each rank's wrapper script is a tree of its own around the job, though only the first is the job's parent. */
static void find_cuts(struct stage_planner *planner, const struct trace_set *set, const struct set_member *tree)
{
    planner->cuts.count = 0;
    for (const struct set_member *other = set->members;
         tree->info->is_process_tree && other < set->members + set->count; other++) {
        bool is_own_job = !other->info->is_process_tree && other->info->workflow != 0 &&
                          other->info->workflow == tree->info->workflow;
        double start = other->offset - tree->offset;
        if ((other->parent != tree && !is_own_job) || start < 0)
            continue;
        *VECTOR_PUSH(planner->arena, &planner->cuts, double) = start;
        *VECTOR_PUSH(planner->arena, &planner->cuts, double) = start + other->info->seconds;
    }
    sort_items(planner->arena, VECTOR_ITEMS(planner->arena, &planner->cuts, double), planner->cuts.count,
               sizeof(double), earlier_first);
}

static int by_start(const void *left, const void *right)
{
    return earlier_first(&((const struct replay_stage *)left)->from, &((const struct replay_stage *)right)->from);
}

struct vector replay_plan_make(struct analysis *analysis, const struct trace_set *set)
{
    struct stage_planner planner = {&analysis->lasting, {0}, {0}};
    for (const struct set_member *member = set->members; member < set->members + set->count; member++) {
        find_cuts(&planner, set, member);
        if (planner.cuts.count > 0)
            analyze_member(analysis, set, member, add_parts, &planner);
        else
            add_whole(&planner, member);
    }
    sort_items(planner.arena, VECTOR_ITEMS(planner.arena, &planner.stages, struct replay_stage), planner.stages.count,
               sizeof(struct replay_stage), by_start);
    return planner.stages;
}
