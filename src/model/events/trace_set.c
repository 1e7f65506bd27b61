#include "model/events/trace_set.h"

#include "base/sort.h"
#include "format/related_traces.h"
#include "format/spool/spool_layout.h"
#include "model/stored_form.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Takes over the path. */
static bool add_member(struct trace_set *set, char *path, size_t operand, rondo_error *error)
{
    bool is_full = (set->count & (set->count - 1)) == 0;
    struct set_member *members =
        is_full ? reallocarray(set->members, 2 * set->count + 1, sizeof *members) : set->members;
    set->members = members != NULL ? members : set->members;
    rondo_trace *trace = members == NULL || path == NULL ? NULL : rondo_open(path, error);
    if (trace == NULL) {
        bool lacks_memory = members == NULL || path == NULL;
        free(path);
        return lacks_memory && set_error(error, "%s", ARENA_NO_MEMORY);
    }
    members[set->count++] = (struct set_member){path, path, trace, rondo_trace_info(trace), .operand = operand};
    return true;
}

static int is_named_as_trace(const struct dirent *entry)
{
    return has_trace_suffix(entry->d_name) && entry->d_type != DT_DIR;
}

static bool add_directory(struct trace_set *set, const char *directory, size_t operand, rondo_error *error)
{
    struct dirent **entries;
    int count = scandir(directory, &entries, is_named_as_trace, versionsort);
    if (count < 0)
        return set_error(error, "cannot list %s: %s", directory, strerror(errno));
    bool is_added =
        count > 0 || set_error(error, "%s is a directory, and holds no file that ends in " TRACE_SUFFIX, directory);
    const char *separator = directory[strlen(directory) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; i++) {
        char *path;
        is_added =
            is_added &&
            add_member(set, asprintf(&path, "%s%s%s", directory, separator, entries[i]->d_name) < 0 ? NULL : path,
                       operand, error);
        free(entries[i]);
    }
    free((void *)entries);
    set->has_directories = true;
    return is_added;
}

static int by_start(const void *left, const void *right)
{
    const struct set_member *a = left, *b = right;
    int order = compare_numbers((uint64_t)a->info->start_time, (uint64_t)b->info->start_time);
    order = order != 0 ? order : compare_numbers(a->info->bytes_total, b->info->bytes_total);
    order = order != 0 ? order : compare_numbers(a->operand, b->operand);
    return order != 0 ? order : strverscmp(a->path, b->path);
}

static void close_member(const struct set_member *member)
{
    rondo_close(member->trace);
    free((void *)member->path);
}

/* No two jobs start in the same nanosecond, take as long and fill as many bytes. */
static void drop_duplicates(struct trace_set *set)
{
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        const rondo_info *info = set->members[i].info, *last = kept == 0 ? NULL : set->members[kept - 1].info;
        if (last != NULL && last->start_time == info->start_time && last->bytes_total == info->bytes_total &&
            last->seconds == info->seconds && last->calls == info->calls)
            close_member(&set->members[i]);
        else
            set->members[kept++] = set->members[i];
    }
    set->duplicates = set->count - kept;
    set->count = kept;
}

static void name_members(struct trace_set *set)
{
    const char *first = set->members->path;
    size_t shared = (size_t)(basename(first) - first);
    for (size_t i = 1; i < set->count; i++)
        while (shared > 0 && (first[shared - 1] != '/' || strncmp(set->members[i].path, first, shared) != 0))
            shared--;
    for (size_t i = 0; i < set->count; i++)
        set->members[i].name = set->members[i].path + shared;
}

/* A tree's trace is written before an exec of a launcher, so it lacks that one's tasks. The launcher stands for them.
 */
static const rondo_process *last_program_of(const rondo_trace *trace, uint64_t number)
{
    const rondo_process *launcher = NULL;
    for (size_t i = rondo_process_count(trace); i-- > 0;) {
        const rondo_process *process = rondo_process_at(trace, i);
        if ((uint64_t)process->number == number)
            return process;
        launcher = launcher == NULL && process->is_untraced && !process->has_ended ? process : launcher;
    }
    return launcher;
}

static bool descends_from(const struct set_member *member, const struct set_member *ancestor)
{
    while (member != NULL && member != ancestor)
        member = member->parent;
    return member != NULL;
}

static void find_parent(const struct trace_set *set, struct set_member *member)
{
    struct lineage lineage = stored_trace(member->trace).job.lineage;
    for (size_t i = 0; lineage.parent_run != 0 && i < set->count && member->parent == NULL; i++) {
        const struct set_member *other = &set->members[i];
        if (other->info->workflow == lineage.workflow && other->info->is_process_tree &&
            stored_trace(other->trace).job.run == lineage.parent_run && !descends_from(other, member)) {
            member->parent = other;
            member->started_by = last_program_of(other->trace, lineage.parent_process);
        }
    }
}

static void move_into_launch(struct set_member *member)
{
    const rondo_process *launcher = member->started_by;
    if (launcher == NULL)
        return;
    double from = member->parent->offset + launcher->start;
    if (launcher->has_ended && launcher->is_untraced)
        member->offset = fmin(member->offset, from + launcher->seconds - member->info->seconds);
    member->offset = fmax(member->offset, from);
}

/* A trace that does not know its start begins with the first that does. */
static void set_clock(struct trace_set *set)
{
    struct set_member *end = set->members + set->count;
    set->has_exact_times = true;
    for (struct set_member *member = set->members; member < end; member++) {
        set->start_time = set->start_time != 0 ? set->start_time : member->info->start_time;
        member->offset = (double)(member->info->start_time - set->start_time) * 1e-9;
        set->has_exact_times &= member->info->has_exact_times;
        find_parent(set, member);
    }
    for (struct set_member *member = set->members; member < end; member++) {
        move_into_launch(member);
        set->seconds = fmax(set->seconds, member->offset + member->info->seconds);
        set->busy_seconds += member->parent == NULL ? member->info->seconds : 0;
    }
    /* A script that ends by becoming its launcher is over before the job begins. */
    for (struct set_member *member = set->members; member < end; member++)
        if (member->parent != NULL && member->offset >= member->parent->offset + member->parent->info->seconds)
            set->busy_seconds += member->info->seconds;
}

struct spool_check {
    const struct trace_set *set;
    bool has_other_job;
};

/* The name of each of a spool's entries starts with its job's run number. */
static void check_spool_entry(const char *path, enum spool_entry entry, uint64_t parent, void *data)
{
    struct spool_check *check = data;
    bool is_other = parent == 0 && (entry == ENTRY_COPY || entry == ENTRY_JOURNAL);
    for (size_t i = 0; is_other && i < check->set->count; i++)
        is_other = stored_trace(check->set->members[i].trace).job.run != strtoull(basename(path), NULL, 16);
    check->has_other_job |= is_other;
}

static int is_named_as_spool(const struct dirent *entry)
{
    return fnmatch("*" SPOOL_SUFFIX, entry->d_name, 0) == 0;
}

static void find_spool(struct trace_set *set, const char *directory)
{
    struct dirent **entries = NULL;
    for (int i = 0, count = scandir(directory, &entries, is_named_as_spool, versionsort); i < count; i++) {
        char path[PATH_MAX];
        struct spool_check check = {set, false};
        snprintf(path, sizeof path, "%s/%s", directory, entries[i]->d_name);
        if (set->spool == NULL && spool_walk(path, (struct spool_walk){check_spool_entry, &check}) == 0 &&
            check.has_other_job)
            set->spool = strdup(path);
        free(entries[i]);
    }
    free((void *)entries);
}

bool trace_set_open(struct trace_set *set, const char *const *operands, rondo_error *error)
{
    *set = (struct trace_set){0};
    for (size_t i = 0; operands[i] != NULL; i++) {
        struct stat status;
        bool is_directory = stat(operands[i], &status) == 0 && S_ISDIR(status.st_mode);
        if (!(is_directory ? add_directory(set, operands[i], i, error)
                           : add_member(set, strdup(operands[i]), i, error)))
            return false;
    }
    if (set->count == 0)
        return set_error(error, "no trace was given");
    qsort(set->members, set->count, sizeof *set->members, by_start);
    drop_duplicates(set);
    name_members(set);
    set_clock(set);
    for (size_t i = 0; set->has_directories && operands[i] != NULL; i++)
        find_spool(set, operands[i]);
    return true;
}

void trace_set_close(struct trace_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        close_member(&set->members[i]);
    free(set->members);
    free(set->spool);
    *set = (struct trace_set){0};
}

bool trace_set_is_one_run(const struct trace_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->members[i].info->workflow == 0 || set->members[i].info->workflow != set->members->info->workflow)
            return false;
    return true;
}

struct member_step {
    const struct set_member *member;
    void (*step)(struct analysis *, const struct set_member *, void *);
    void *data;
};

static void run_step(struct analysis *analysis, void *data)
{
    const struct member_step *step = data;
    step->step(analysis, step->member, step->data);
}

void analyze_member(struct analysis *outer, const struct trace_set *set, const struct set_member *member,
                    void (*step)(struct analysis *analysis, const struct set_member *member, void *data), void *data)
{
    rondo_error error;
    struct analysis analysis = {member->trace,
                                &error,
                                outer->filter,
                                outer->parallel,
                                outer->programs,
                                outer->shows_progress,
                                outer->skips_lines,
                                outer->takes_each_call,
                                .most_walked = outer->most_walked};
    bool is_done = analysis_try(&analysis, run_step, &(struct member_step){member, step, data});
    analysis_close(&analysis);
    if (!is_done)
        analysis_fail(outer, "%s%s%s", set->count > 1 ? member->path : "", set->count > 1 ? ": " : "", error.message);
}

void visit_directory_links(const rondo_trace *trace, void (*visit)(const char *path, const char *target, void *context),
                           void *context)
{
    struct stored_trace stored = stored_trace(trace);
    for (size_t i = 0; i < stored.directory_link_count; i++)
        visit(stored.directory_links[i].path, stored.directory_links[i].target, context);
}

struct relative_visitor {
    struct job own;
    void (*visit)(const char *, int64_t, void *);
    void *context;
};

static void visit_other(const char *path, const struct job *job, void *data)
{
    const struct relative_visitor *visitor = data;
    if (job->start != visitor->own.start || job->length != visitor->own.length)
        visitor->visit(path, (int64_t)job->start, visitor->context);
}

/* A directory may hold a site's traces, so it is searched only for a job that had the means to start another. */
static bool may_have_relatives(const rondo_trace *trace)
{
    struct stored_trace stored = stored_trace(trace);
    bool spawns = false;
    for (size_t i = 0; i < rondo_function_count(trace); i++)
        spawns |= strncmp(rondo_function_at(trace, i)->name, "MPI_Comm_spawn", strlen("MPI_Comm_spawn")) == 0;
    return stored.job.has_relatives || stored.relative_count > 0 || spawns;
}

void visit_relatives(const rondo_trace *trace, const char *path,
                     void (*visit)(const char *path, int64_t start_time, void *context), void *context)
{
    struct stored_trace stored = stored_trace(trace);
    struct relative_visitor visitor = {stored.job, visit, context};
    struct related_search search = {stored.job.lineage.workflow, visit_other, .context = &visitor};
    if (!may_have_relatives(trace))
        return;
    related_search_beside(&search, path);
    for (size_t i = 0; i < stored.relative_count; i++) {
        /* If the traces have been copied together, those at their old places would count twice. */
        char beside[PATH_MAX];
        snprintf(beside, sizeof beside, "%.*s%s", (int)(basename(path) - path), path, basename(stored.relatives[i]));
        if (has_trace_suffix(beside) && job_at_path(beside).lineage.workflow != search.workflow)
            related_search_beside(&search, stored.relatives[i]);
    }
}
