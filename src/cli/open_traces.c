/* Opens a subcommand's traces, and warns of what they lack. */
#include "cli/cli.h"

#include <stdlib.h>

static void warn_about(const struct request *request, const rondo_trace *trace, const char *path, bool is_named)
{
    rondo_error warning;
    const rondo_info *info = rondo_trace_info(trace);
    const char *label = is_named ? path : "", *colon = is_named ? ": " : "";
    if (request->parallel.rank != 0)
        return;
    if (rondo_warning(trace, path, &warning))
        fprintf(stderr, "rondo: %s%s%s\n", label, colon, warning.message);
    if (info->is_partial && request->command != &INFO_COMMAND)
        fprintf(stderr, "rondo: %s%sthis trace is partial; 'rondo info' says where its ranks stopped\n", label, colon);
    if (info->lossy_percent > 0 && request->command != &INFO_COMMAND)
        fprintf(stderr, "rondo: %s%sthis trace's trip counts and sizes may be rounded by up to %g%%\n", label, colon,
                info->lossy_percent);
}

/* From here on the operands are the traces' own paths, so that an output can be kept from replacing one. */
static bool open_set(struct request *request)
{
    struct trace_set *set = &request->set;
    if (!trace_set_open(set, request->operands.items, &request->error))
        return false;
    bool is_pair = request->operands.count == 2 && !set->has_directories;
    const char **paths = (const char **)calloc(set->count + 1, sizeof *paths);
    if (paths == NULL)
        return set_error(&request->error, "out of memory");
    const struct set_member *widest = set->members;
    for (const struct set_member *member = set->members; member < set->members + set->count; member++) {
        paths[member - set->members] = member->path;
        widest = member->info->ranks > widest->info->ranks ? member : widest;
        warn_about(request, member->trace, member->path, set->count > 1);
        if (is_pair || set->count == 1)
            request->traces[set->count == 1 ? 0 : member->operand] = member->trace;
    }
    request->traces[1] = is_pair && set->count == 1 ? request->traces[0] : request->traces[1];
    free((void *)request->operands.items);
    request->operands = (struct string_list){set->count, paths};
    if (set->duplicates > 0 && !is_pair && request->parallel.rank == 0)
        fprintf(stderr, "rondo: %zu of the traces repeat others, and count once\n", set->duplicates);
    return filter_check_ranks(&request->filter, widest->trace, &request->error);
}

bool open_traces(struct request *request)
{
    if (request->command->takes == MORE_TRACES)
        return open_set(request);
    for (size_t i = 0; i < request->command->trace_count; i++) {
        const char *path = request->operands.items[i];
        rondo_trace *trace = request->traces[i] = rondo_open(path, &request->error);
        if (trace == NULL || !filter_check_ranks(&request->filter, trace, &request->error))
            return false;
        warn_about(request, trace, path, false);
    }
    return true;
}

struct missing_traces {
    const struct trace_set *set;
    size_t count;
    char first[PATH_MAX];
};

static void note_if_missing(const char *path, int64_t start_time, void *data)
{
    struct missing_traces *missing = data;
    for (size_t i = 0; i < missing->set->count; i++)
        if (missing->set->members[i].info->start_time == start_time)
            return;
    if (missing->count++ == 0)
        snprintf(missing->first, sizeof missing->first, "%s", path);
}

void warn_of_other_traces(const struct request *request)
{
    struct missing_traces missing = {&request->set, 0, ""};
    const struct set_member *first = request->set.members;
    if (request->set.spool != NULL && request->parallel.rank == 0) {
        fputs("rondo: ", stderr);
        print_plain(stderr, request->set.spool);
        fputs(" " UNRECOVERED_SPOOL "\n", stderr);
    }
    if (request->set.has_directories || request->parallel.rank != 0 || !trace_set_is_one_run(&request->set))
        return;
    visit_relatives(first->trace, first->path, note_if_missing, &missing);
    if (missing.count == 0)
        return;
    fprintf(stderr, "rondo: the run has %zu more trace%s, %s", missing.count, missing.count == 1 ? "" : "s",
            missing.count == 1 ? "" : "such as ");
    print_plain(stderr, missing.first);
    fputs("; give them all, or their directory, to see it whole\n", stderr);
}
