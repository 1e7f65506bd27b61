#include "convert/strace/write_streams.h"

#include "base/sort.h"
#include "convert/strace/call_queue.h"

#include <pthread.h>

enum { CALLS_FOR_A_WORKER = 2000 };

struct assignment {
    const struct task_thread *thread;
    int64_t rank;
    int number;
};

/* Folds a run of the streams, with memory of its own. */
struct folder {
    const struct tasks *tasks;
    const struct assignment *first, *end;
    struct analysis analysis;
    struct writer writer;
    rondo_error error;
    pthread_t thread;
    bool has_thread, is_done;
};

static uint64_t first_id(const struct task_process *process)
{
    const struct task_thread *thread = process->first;
    while (thread->calls == 0 && thread->next != NULL)
        thread = thread->next;
    return thread->stream_id;
}

static int earlier_first(const void *left, const void *right)
{
    return compare_numbers(first_id(*(struct task_process *const *)left),
                           first_id(*(struct task_process *const *)right));
}

/* A replay starts the ranks in turn, so they are in order of birth. */
static struct vector assign_ranks(struct tasks *tasks)
{
    struct vector all = {0}, assignments = {0};
    for (struct task_process *process = tasks->first; process != NULL; process = process->next)
        *VECTOR_PUSH(tasks->arena, &all, struct task_process *) = process;
    struct task_process **processes = VECTOR_ITEMS(tasks->arena, &all, struct task_process *);
    sort_items(tasks->arena, (void *)processes, all.count, sizeof(void *), earlier_first);
    int64_t rank = 0;
    for (size_t i = 0; i < all.count; i++) {
        int number = 0;
        for (const struct task_thread *thread = processes[i]->first; thread != NULL; thread = thread->next)
            if (thread->calls > 0)
                *VECTOR_PUSH(tasks->arena, &assignments, struct assignment) =
                    (struct assignment){thread, rank, number++};
        rank += number > 0;
    }
    if (rank == 0)
        *VECTOR_PUSH(tasks->arena, &assignments, struct assignment) =
            (struct assignment){tasks_start(tasks, NULL, false, 0), 0, 0};
    return assignments;
}

static void fold_streams(struct analysis *analysis, void *data)
{
    struct folder *folder = data;
    struct store store = {analysis, .fd = folder->tasks->store->fd};
    writer_open(&folder->writer);
    for (const struct assignment *each = folder->first; each < folder->end; each++) {
        int64_t microseconds = each->thread->process->first->birth / 1000;
        arena_reset(&analysis->arena);
        struct stream_state *state =
            writer_begin(&folder->writer, each->rank, each->number, NULL, (double)microseconds * 1e-6);
        state->order.start = (uint64_t)microseconds;
        state->order.stream_id = each->thread->stream_id;
        state->order.end_clock = each->thread->end_clock;
        if (each->rank == 0 && each->number == 0) {
            state->skipped = folder->tasks->skipped;
            state->lost = folder->tasks->lost;
        }
        tape_play(folder->tasks, &store, each->thread, &folder->writer);
        writer_end(&folder->writer);
    }
}

static void *run_folder(void *data)
{
    struct folder *folder = data;
    folder->is_done = analysis_try(&folder->analysis, fold_streams, folder);
    return NULL;
}

uint64_t streams_write(struct tasks *tasks, struct writer *writer)
{
    struct analysis *analysis = writer->analysis;
    struct vector assignments = assign_ranks(tasks);
    const struct assignment *next = VECTOR_ITEMS(tasks->arena, &assignments, struct assignment),
                            *end = next + assignments.count;
    size_t most = worker_count(tasks->calls / CALLS_FOR_A_WORKER), count = 0;
    struct folder *folders = ARENA_NEW(tasks->arena, struct folder, most);
    for (uint64_t calls = 0; next < end; count++) {
        struct folder *folder = &folders[count];
        *folder = (struct folder){tasks, next, .analysis.error = &folder->error, .writer = *writer};
        folder->writer.analysis = &folder->analysis;
        do
            calls += next++->thread->calls;
        while (next < end &&
               (count + 1 == most || calls + next->thread->calls / 2 <= tasks->calls / most * (count + 1)));
        folder->end = next;
        folder->analysis.shows_progress = count == 0 && analysis->shows_progress;
        folder->analysis.progress = progress_begin("the calls", calls);
        folder->has_thread = count > 0 && pthread_create(&folder->thread, NULL, run_folder, folder) == 0;
    }
    const char *problem = NULL;
    for (struct folder *folder = folders; folder < folders + count; folder++) {
        if (folder->has_thread)
            pthread_join(folder->thread, NULL);
        else
            run_folder(folder);
        if (folder->is_done)
            pile_add(&writer->pile, pile_take(&folder->writer.pile));
        problem = folder->is_done ? problem : folder->error.message;
        analysis_close(&folder->analysis);
    }
    if (problem != NULL)
        analysis_fail(analysis, "%s", problem);
    return (uint64_t)end[-1].rank + 1;
}
