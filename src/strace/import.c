#include "strace/import.h"

#include "compress/sort.h"
#include "config.h"
#include "strace/merge.h"
#include "strace/tape.h"

#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

static const char *first_unreadable(struct arena *arena, const struct logs *logs)
{
    const struct unreadable *first = &logs->unreadable;
    uint64_t number = first->line + 1;
    if (first->count == 0)
        return NULL;
    for (const struct piece *piece = logs->all[first->log].first; piece != first->piece; piece = piece->next)
        number += piece->lines;
    return analysis_print(arena, "%s:%" PRIu64 ": %s", logs->all[first->log].path, number, first->text);
}

/* With -ff, a thread that made none of the chosen calls leaves an empty log. */
static uint64_t count_lines(struct analysis *analysis, const struct logs *logs)
{
    uint64_t all = 0;
    for (const struct log *log = logs->all; log < logs->all + logs->count; log++) {
        uint64_t lines = 0, readable = 0;
        for (const struct piece *piece = log->first; piece != NULL; piece = piece->next) {
            lines += piece->lines;
            readable += piece->readable;
        }
        if (lines > 0 && readable == 0)
            analysis_fail(analysis, "no line of %s is one that strace writes", log->path);
        all += lines;
    }
    if (all == 0)
        analysis_fail(analysis, "%s is empty", logs->all->path);
    return all;
}

static struct path *starting_directory(struct tasks *tasks, const char *given)
{
    char current[PATH_MAX];
    struct path *here = tasks_path(tasks, NULL, getcwd(current, sizeof current) != NULL ? current : "/", 0);
    return given == NULL ? here : tasks_path(tasks, here, given, 0);
}

static void write_thread(struct tasks *tasks, struct writer *writer, const struct task_thread *thread, int64_t rank,
                         int number)
{
    int64_t microseconds = thread->process->first->birth / 1000;
    arena_reset(&writer->analysis->arena);
    struct stream_state *state = writer_begin(writer, rank, number, NULL, (double)microseconds * 1e-6);
    state->order.start = (uint64_t)microseconds;
    state->order.actor = thread->actor;
    state->order.last_epoch = thread->last_epoch;
    state->skipped = rank == 0 && number == 0 ? tasks->skipped : 0;
    tape_play(tasks, thread, writer);
    writer_end(writer);
}

static uint64_t first_actor(const struct task_process *process)
{
    const struct task_thread *thread = process->first;
    while (thread->calls == 0 && thread->next != NULL)
        thread = thread->next;
    return thread->actor;
}

static int earlier_first(const void *left, const void *right)
{
    return compare_numbers(first_actor(*(struct task_process *const *)left),
                           first_actor(*(struct task_process *const *)right));
}

/* Threads with no call on a file are left out. A replay starts the ranks in turn, so they are in order of birth. */
static uint64_t write_processes(struct tasks *tasks, struct writer *writer)
{
    struct vector all = {0};
    for (struct task_process *process = tasks->first; process != NULL; process = process->next)
        *VECTOR_PUSH(tasks->arena, &all, struct task_process *) = process;
    struct task_process **processes = VECTOR_ITEMS(tasks->arena, &all, struct task_process *);
    sort_items(tasks->arena, (void *)processes, all.count, sizeof(void *), earlier_first);
    int64_t rank = 0;
    for (size_t i = 0; i < all.count; i++) {
        int number = 0;
        for (const struct task_thread *thread = processes[i]->first; thread != NULL; thread = thread->next)
            if (thread->calls > 0)
                write_thread(tasks, writer, thread, rank, number++);
        rank += number > 0;
    }
    if (rank == 0)
        write_thread(tasks, writer, tasks_start(tasks, NULL, false, 0), rank++, 0);
    return (uint64_t)rank;
}

struct imported strace_import(struct analysis *analysis, const char *const *logs, size_t count, const char *directory,
                              const char *path)
{
    struct arena *arena = &analysis->lasting;
    struct store *store = ARENA_NEW(arena, struct store, 1);
    store_open(store, analysis);
    struct logs parsed = logs_parse(store, logs, count);
    uint64_t lines = count_lines(analysis, &parsed);
    struct tasks tasks = {store,
                          arena,
                          .paths = LEXICON_OF(arena, struct path),
                          .is_directory_given = directory != NULL,
                          .name.arena = arena,
                          .fstat = form_named("fstat"),
                          .copy_source = form_named("copy_source")};
    tasks.directory = starting_directory(&tasks, directory);
    struct timeframe frame = logs_merge(&parsed, &tasks);

    struct writer *writer = ARENA_NEW(arena, struct writer, 1);
    writer->analysis = analysis;
    writer->is_timed = tasks.has_durations;
    writer->is_exact = tasks.has_durations && frame.has_fine_times;
    writer->job_seconds = (double)frame.length * 1e-9;
    writer_open(writer);
    progress_clear(&analysis->progress);
    analysis->progress = progress_begin("the calls", tasks.calls);
    struct job job = {write_processes(&tasks, writer),
                      true,
                      (uint64_t)frame.start,
                      (uint64_t)frame.length,
                      tasks.command != NULL ? tasks.command : "",
                      "",
                      "",
                      RONDO_VERSION " from strace",
                      .is_tree = true,
                      .mounts = ""};
    progress_clear(&analysis->progress);
    return (struct imported){lines,
                             tasks.calls,
                             tasks.skipped,
                             tasks.unfinished,
                             job.ranks,
                             writer_save(writer, &job, path),
                             parsed.unreadable.count,
                             first_unreadable(arena, &parsed),
                             tasks.has_durations,
                             frame.has_fine_times,
                             tasks.has_guessed_directory ? tasks.directory->word->text : NULL};
}
