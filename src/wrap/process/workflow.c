#include "wrap/process/workflow.h"

#include "base/launcher.h"
#include "format/related_traces.h"
#include "wrap/core/environment.h"
#include "wrap/core/trace_naming.h"
#include "wrap/process/shared_state.h"
#include "wrap/process/tree_state.h"

#include <stdio.h>
#include <unistd.h>

/* Only Slurm gives a launch a name that holds on every node. Otherwise its tasks share just their node's daemon. A
 * launch of one task may be a shell, whose commands have nothing to do with each other. */
static uint64_t number_of_launch(void)
{
    const struct launch_info *launch = environment_launch();
    if (launch->rank < 0 || !(launch->has_others || launch->daemon == getppid()))
        return 0;
    const char *id = launcher_job_id();
    if (strcmp(launch->launcher, "srun") == 0 && *id != '\0' && *launch->step != '\0')
        return hash_bytes(id, strlen(id), hash_bytes(launch->step, strlen(launch->step), getuid()));
    uint64_t daemon = (uint64_t)launch->daemon;
    return daemon == 0 ? 0 : hash_pair(hash_pair(machine_boot_id(), daemon), process_start_time(daemon));
}

struct lineage workflow_own_lineage(void)
{
    struct lineage *lineage = &tree.env.lineage;
    if (lineage->workflow == 0) {
        uint64_t number = number_of_launch();
        lineage->workflow = (number != 0 ? number : naming_new_run()) >> (64 - WORKFLOW_BITS) | 1;
    }
    return *lineage;
}

struct lineage workflow_lineage_below(void)
{
    if (!tree.has_output)
        return workflow_own_lineage();
    return tree.is_shared ? (struct lineage){shared_state->lineage.workflow, tree.env.job, tree.env.process}
                          : shared_state->lineage;
}

enum { MOST_NAMED = 4, NAME_ROOM = 200 };

struct written_traces {
    size_t count, directory_length;
    const char *first;
    bool is_scattered;
    struct {
        uint64_t start;
        char path[NAME_ROOM];
    } earliest[MOST_NAMED + 1];
};

/* A trace beside the first is named without its directory. */
static void add_trace(const char *path, const struct job *job, void *context)
{
    struct written_traces *traces = context;
    size_t length = traces->directory_length, at = smaller(traces->count++, MOST_NAMED);
    bool is_beside = strncmp(path, traces->first, length) == 0 && strchr(path + length, '/') == NULL;
    traces->is_scattered |= !is_beside;
    for (; at > 0 && traces->earliest[at - 1].start > job->start; at--)
        traces->earliest[at] = traces->earliest[at - 1];
    traces->earliest[at].start = job->start;
    (void)snprintf(traces->earliest[at].path, NAME_ROOM, "%s", path + (is_beside ? length : 0));
}

static void search_beside(const char *path, void *search)
{
    if (has_trace_suffix(path))
        related_search_beside(search, path);
}

void workflow_announce(uint64_t workflow, const char *trace)
{
    const char *slash = strrchr(trace, '/');
    struct written_traces traces = {.directory_length = slash == NULL ? 0 : (size_t)(slash - trace) + 1,
                                    .first = trace};
    struct related_search search = {workflow, add_trace, .context = &traces};
    related_search_beside(&search, trace);
    unseen_visit_children(search_beside, &search);
    if (traces.count < 2)
        return;
    char names[MOST_NAMED * (NAME_ROOM + 2) + 1] = "", *end = names;
    for (size_t i = 0; i < smaller(traces.count, MOST_NAMED); i++)
        end = stpcpy(stpcpy(end, i == 0 ? "" : ", "), traces.earliest[i].path);
    warn_user("this run wrote %zu traces%s %.*s: %s%s; 'rondo flow' shows them together", traces.count,
              traces.is_scattered ? ", by default in" : " in", (int)smaller(traces.directory_length, NAME_ROOM), trace,
              names, traces.count > MOST_NAMED ? " and others" : "");
}
