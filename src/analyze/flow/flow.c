#include "analyze/flow/flow.h"

#include "analyze/stats/unseen_summary.h"
#include "base/command/units.h"

static void add_caveat(struct flow *flow, const struct set_member *member, const char *text)
{
    const char *line = arena_printf(flow->arena, "%s: %s", member->name, text);
    *VECTOR_PUSH(flow->arena, &flow->caveats, const char *) = line;
}

/* A child that could not join a trace shows as a step instead, and a mapping as an access. */
static void describe_gaps(struct analysis *analysis, const struct set_member *member, void *data)
{
    struct flow *flow = data;
    for (const struct unseen_kind *kind = unseen_collect(analysis); kind != NULL; kind = kind->next) {
        if (is_among(kind->name, "children,ranks,mmap"))
            continue;
        add_caveat(flow, member, arena_printf(&analysis->lasting, "Rondo could not see %s", kind->line));
        flow->may_lack_reads |= !is_among(kind->name, "mpi,mpi_functions");
    }
}

static void find_caveats(struct flow *flow)
{
    const struct trace_set *set = flow->set;
    if (set->spool != NULL)
        *VECTOR_PUSH(flow->arena, &flow->caveats, const char *) =
            arena_printf(flow->arena, "%s " UNRECOVERED_SPOOL, set->spool);
    flow->may_lack_reads = set->spool != NULL;
    for (const struct set_member *member = set->members; member < set->members + set->count; member++) {
        const rondo_info *info = member->info;
        const char *gap = info->is_partial       ? "the trace is partial"
                          : info->lost_calls > 0 ? "the trace has lost calls"
                          : info->is_filtered    ? "a filter has left calls out"
                                                 : NULL;
        if (gap != NULL)
            add_caveat(flow, member, gap);
        if (info->start_time == 0 && set->count > 1)
            add_caveat(flow, member, "the trace does not say when it began, so it is put at the start");
        flow->may_lack_reads |= gap != NULL;
        if (info->unseen_count > 0)
            analyze_member(flow->analysis, set, member, describe_gaps, flow);
    }
}

static void note_missing_jobs(struct flow *flow)
{
    for (size_t i = 0; i < flow->step_count; i++)
        if (flow->steps[i]->lacks_job)
            add_caveat(flow, flow->steps[i]->member,
                       arena_printf(flow->arena,
                                    "the job of step %zu (%s) has no trace here. It may be elsewhere, have been "
                                    "replaced by a later run's, or need 'rondo recover'",
                                    flow->steps[i]->id, flow->steps[i]->program));
}

struct vector flow_missing_jobs(struct analysis *analysis, const struct trace_set *set)
{
    struct flow flow = {analysis, &analysis->lasting, .set = set};
    struct vector commands = {0};
    steps_find(&flow);
    for (size_t i = 0; i < flow.step_count; i++)
        if (flow.steps[i]->lacks_job)
            *VECTOR_PUSH(flow.arena, &commands, const char *) = flow.steps[i]->command;
    return commands;
}

static bool is_admitted(const struct flow *flow, struct filter *filter, const struct flow_file *file)
{
    bool admits = !filter->has_pattern || filter_admits_path(filter, file->path);
    for (size_t i = 0; i < file->names.count && !admits; i++)
        admits = filter_admits_path(filter, VECTOR_ITEMS(flow->arena, &file->names, const char *)[i]);
    return admits;
}

struct flow *flow_build(struct analysis *analysis, const struct trace_set *set, const struct flow_options *options)
{
    struct flow *flow = ARENA_NEW(&analysis->lasting, struct flow, 1);
    struct filter *filter = analysis->filter;
    *flow = (struct flow){analysis, &analysis->lasting, .set = set};
    /* A rename under another name, or a read by another rank, would be missed. */
    analysis->filter = &analysis->no_filter;
    find_caveats(flow);
    steps_find(flow);
    files_follow(flow);
    analysis->filter = filter;
    steps_finish(flow);
    note_missing_jobs(flow);
    chain_find(flow);
    size_t kept = 0;
    for (size_t i = 0; i < flow->file_count; i++)
        if (is_admitted(flow, filter, flow->files[i]))
            flow->files[kept++] = flow->files[i];
    flow->file_count = kept;
    flow_findings_add(flow, options);
    return flow;
}

bool file_is_passed_on(const struct flow *flow, const struct flow_file *file)
{
    size_t readers = file->accesses[OP_READ].count, writers = file->accesses[OP_WRITE].count;
    return readers > 0 && writers > 0 &&
           (readers + writers > 2 || accesses_of(flow, file, OP_READ)->step != accesses_of(flow, file, OP_WRITE)->step);
}

bool flow_links_traces(const struct flow *flow)
{
    for (size_t f = 0; f < flow->file_count; f++) {
        const struct flow_file *file = flow->files[f];
        for (size_t r = 0; r < file->accesses[OP_READ].count; r++)
            for (size_t w = 0; w < file->accesses[OP_WRITE].count; w++)
                if (accesses_of(flow, file, OP_READ)[r].step->member !=
                    accesses_of(flow, file, OP_WRITE)[w].step->member)
                    return true;
    }
    return false;
}
