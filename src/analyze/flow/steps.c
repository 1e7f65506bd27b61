/* Finds the steps of a workflow. A step is an MPI job, or a program with the workers that it forks. */
#include "analyze/flow/flow.h"
#include "base/launcher.h"
#include "base/process_info.h"
#include "base/sort.h"
#include "model/events/call_bounds.h"

#include <math.h>

struct step_finder {
    struct flow *flow;
    struct vector steps;
};

/* tar runs its compressor as a child, MPI_Init may start a daemon, and Python may start its workers as new programs. */
static bool is_part_of(const rondo_process *process, const struct flow_step *step)
{
    return process->is_forked || (process->is_untraced && is_launcher_daemon(process->program)) ||
           is_program_among(step->program, "tar gtar bsdtar") ||
           (strncmp(process->program, "python", strlen("python")) == 0 &&
            strstr(process->command, " -c from multiprocessing.") != NULL);
}

static bool is_below_launcher(const rondo_process *process)
{
    while (process != NULL && !is_launcher_program(process->program))
        process = process->parent;
    return process != NULL;
}

static bool runs_shell_command(const rondo_process *process)
{
    const char *arguments = strchr(process->command, ' ');
    return is_program_among(process->program, "sh bash dash") && arguments != NULL &&
           strncmp(arguments, " -c ", 4) == 0;
}

static struct flow_step *add_step(struct step_finder *finder, const struct set_member *member,
                                  const rondo_process *process, struct flow_step *parent)
{
    struct flow_step *step = ARENA_NEW(finder->flow->arena, struct flow_step, 1);
    bool is_mpi = !member->info->is_process_tree, is_whole_trace = is_mpi || rondo_process_count(member->trace) == 1;
    const rondo_process *last = process;
    while (last->next != NULL)
        last = last->next;
    *step = (struct flow_step){
        .member = member,
        .program = process->program,
        .command = process->command,
        .parent = parent,
        .ranks = is_mpi ? member->info->ranks : 1,
        .processes = is_whole_trace ? (size_t)member->info->ranks : 1,
        .start = member->offset + process->start,
        .end = member->offset + process_end(member->trace, process),
        .exit_time = is_mpi || !last->has_ended ? INFINITY : member->offset + last->start + last->seconds,
        .exit_status = process->exit_status,
        .signal = process->signal,
        .is_mpi = is_mpi,
        .is_untraced = process->is_untraced || process->joined_mpi_job,
        .lacks_job = process->joined_mpi_job || (process->is_untraced && is_launcher_program(process->program)),
        .is_cut_short = is_whole_trace ? member->info->is_partial : !process->has_ended,
        .is_only_a_start = process->next != NULL};
    return *VECTOR_PUSH(finder->flow->arena, &finder->steps, struct flow_step *) = step;
}

static void add_tree(struct step_finder *finder, const struct set_member *member, struct flow_step **steps)
{
    for (size_t i = 0; i < rondo_process_count(member->trace); i++) {
        const rondo_process *process = rondo_process_at(member->trace, i);
        const rondo_process *starter = process->previous != NULL ? process->previous : process->parent;
        struct flow_step *above = starter == NULL ? NULL : steps[starter->index];
        bool is_rank = process->joined_mpi_job && is_below_launcher(process);
        if (above != NULL && (is_rank || is_part_of(process, above))) {
            steps[i] = above;
            above->processes += process->previous == NULL && !is_rank;
            above->end = fmax(above->end, member->offset + process->start + process->seconds);
            continue;
        }
        steps[i] = add_step(finder, member, process, above);
        if (above != NULL && runs_shell_command(starter))
            above->is_only_a_start = true;
    }
    for (size_t i = 0; i < rondo_process_count(member->trace); i++) {
        const rondo_process *writer = rondo_process_at(member->trace, i)->piped_from;
        if (writer != NULL && steps[i]->piped_from == NULL && steps[writer->index] != steps[i])
            steps[i]->piped_from = steps[writer->index];
    }
}

/* A launcher that started nothing but one job is part of that job's step. Only the launcher has its exit status. */
static void absorb_launchers(struct step_finder *finder)
{
    struct arena *arena = finder->flow->arena;
    struct flow_step **steps = VECTOR_ITEMS(arena, &finder->steps, struct flow_step *);
    struct table children = {0};
    for (size_t i = 0; i < finder->steps.count; i++) {
        uint64_t key = steps[i]->parent == NULL ? 0 : arena_ref(arena, steps[i]->parent);
        table_put(arena, &children, key, table_get(arena, &children, key) + 1);
    }
    for (size_t i = 0; i < finder->steps.count; i++) {
        struct flow_step *step = steps[i], *launcher = step->parent;
        if (launcher == NULL || !launcher->is_untraced)
            continue;
        launcher->lacks_job = false;
        /* What a launcher does itself is no part of the workflow. */
        launcher->is_only_a_start |= is_launcher_program(launcher->program);
        if (launcher->member == step->member || table_get(arena, &children, arena_ref(arena, launcher)) != 1)
            continue;
        launcher->absorbed_by = step;
        step->parent = launcher->parent;
        step->start = fmin(step->start, launcher->start);
        step->end = launcher->is_cut_short ? step->end : fmax(step->end, launcher->end);
        step->exit_status = step->exit_status >= 0 ? step->exit_status : launcher->exit_status;
        step->signal = launcher->signal;
        step->piped_from = launcher->piped_from;
    }
}

void steps_find(struct flow *flow)
{
    const struct trace_set *set = flow->set;
    struct step_finder finder = {flow, {0}};
    flow->step_of = (struct flow_step ***)arena_array(flow->arena, set->count, sizeof(void *));
    for (size_t m = 0; m < set->count; m++) {
        const struct set_member *member = &set->members[m];
        size_t count = rondo_process_count(member->trace);
        struct flow_step **steps = flow->step_of[m] =
            (struct flow_step **)arena_array(flow->arena, count, sizeof(void *));
        if (member->info->is_process_tree) {
            add_tree(&finder, member, steps);
            continue;
        }
        steps[0] = add_step(&finder, member, rondo_process_at(member->trace, 0), NULL);
        for (size_t i = 1; i < count; i++)
            steps[i] = steps[0];
    }
    for (size_t m = 0; m < set->count; m++)
        if (set->members[m].parent != NULL)
            flow->step_of[m][0]->parent = step_of_process(flow, set->members[m].parent, set->members[m].started_by);
    absorb_launchers(&finder);
    flow->step_count = finder.steps.count;
    flow->steps = VECTOR_ITEMS(flow->arena, &finder.steps, struct flow_step *);
}

/* A step's id is 1 so far if it has an access, or writes to a pipe. */
static bool is_dropped(const struct flow_step *step)
{
    return step->absorbed_by != NULL || (step->is_only_a_start && step->id == 0);
}

static int by_start(const void *left, const void *right)
{
    return compare_descending((*(struct flow_step *const *)right)->start, (*(struct flow_step *const *)left)->start);
}

/* The pipe's writer may be a program that a wrapper script became. */
static struct flow_step *writer_beside(const struct flow_step *step)
{
    struct flow_step *writer = step->piped_from;
    writer = writer != NULL && writer->absorbed_by != NULL ? writer->absorbed_by : writer;
    while (writer != NULL && writer->parent != step->parent)
        writer = writer->parent;
    return writer != NULL && writer != step && writer->id != 0 ? writer : NULL;
}

void steps_finish(struct flow *flow)
{
    size_t kept = 0;
    for (size_t f = 0; f < flow->file_count; f++)
        for (enum io_op op = 0; (int)op < DIRECTIONS; op++)
            for (size_t a = 0; a < flow->files[f]->accesses[op].count; a++)
                accesses_of(flow, flow->files[f], op)[a].step->id = 1;
    for (size_t i = 0; i < flow->step_count; i++)
        if (flow->steps[i]->piped_from != NULL && flow->steps[i]->piped_from->absorbed_by == NULL)
            flow->steps[i]->piped_from->id = 1;
    for (size_t i = 0; i < flow->step_count; i++) {
        struct flow_step *step = flow->steps[i];
        while (step->parent != NULL && is_dropped(step->parent))
            step->parent = step->parent->absorbed_by != NULL ? step->parent->absorbed_by : step->parent->parent;
        if (!is_dropped(step))
            flow->steps[kept++] = step;
    }
    flow->step_count = kept;
    sort_items(flow->arena, (void *)flow->steps, kept, sizeof(void *), by_start);
    for (size_t i = 0; i < kept; i++)
        flow->steps[i]->id = i + 1;
    for (size_t i = 0; i < kept; i++)
        flow->steps[i]->piped_from = writer_beside(flow->steps[i]);
}
