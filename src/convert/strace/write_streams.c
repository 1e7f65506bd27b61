#include "convert/strace/write_streams.h"

#include "base/sort.h"
#include "convert/strace/call_queue.h"

#include <pthread.h>

enum { CALLS_FOR_A_WORKER = 2000 };

struct assignment {
    const struct logged_thread *thread;
    int64_t rank;
    int number;
};

/* A worker that compresses a range of the streams, in memory of its own. */
struct worker {
    const struct logged_job *logged;
    const struct assignment *first, *end;
    struct analysis analysis;
    struct writer writer;
    rondo_error error;
    pthread_t thread;
    bool has_thread, is_done;
};

static uint64_t first_id(const struct logged_process *process)
{
    const struct logged_thread *thread = process->first;
    while (thread->calls == 0 && thread->next != NULL)
        thread = thread->next;
    return thread->stream_id;
}

static int earlier_first(const void *left, const void *right)
{
    return compare_numbers(first_id(*(struct logged_process *const *)left),
                           first_id(*(struct logged_process *const *)right));
}

/* Ranks are numbered in the order in which their processes began, because a replay starts them in turn. */
static struct vector assign_ranks(struct logged_job *logged)
{
    struct vector all = {0}, assignments = {0};
    for (struct logged_process *process = logged->first; process != NULL; process = process->next)
        *VECTOR_PUSH(logged->arena, &all, struct logged_process *) = process;
    struct logged_process **processes = VECTOR_ITEMS(logged->arena, &all, struct logged_process *);
    sort_items(logged->arena, (void *)processes, all.count, sizeof(void *), earlier_first);
    int64_t rank = 0;
    for (size_t i = 0; i < all.count; i++) {
        int number = 0;
        for (const struct logged_thread *thread = processes[i]->first; thread != NULL; thread = thread->next)
            if (thread->calls > 0)
                *VECTOR_PUSH(logged->arena, &assignments, struct assignment) =
                    (struct assignment){thread, rank, number++};
        rank += number > 0;
        processes[i]->rank = number > 0 ? (uint64_t)rank : 0;
    }
    if (rank == 0)
        *VECTOR_PUSH(logged->arena, &assignments, struct assignment) =
            (struct assignment){logged_thread_start(logged, NULL, false, 0), 0, 0};
    return assignments;
}

static void fold_streams(struct analysis *analysis, void *data)
{
    struct worker *worker = data;
    struct store store = {analysis, .fd = worker->logged->store->fd};
    writer_open(&worker->writer);
    for (const struct assignment *each = worker->first; each < worker->end; each++) {
        int64_t microseconds = each->thread->process->first->birth / 1000;
        arena_reset(&analysis->arena);
        struct stream_state *state =
            writer_begin(&worker->writer, each->rank, each->number, NULL, (double)microseconds * 1e-6);
        state->order.start = (uint64_t)microseconds;
        state->order.stream_id = each->thread->stream_id;
        state->order.end_clock = each->thread->end_clock;
        if (each->rank == 0 && each->number == 0) {
            state->skipped = worker->logged->skipped;
            state->lost = worker->logged->lost;
        }
        queue_write(worker->logged, &store, each->thread, &worker->writer);
        writer_end(&worker->writer);
    }
}

static void *run_worker(void *data)
{
    struct worker *worker = data;
    worker->is_done = analysis_try(&worker->analysis, fold_streams, worker);
    return NULL;
}

uint64_t streams_write(struct logged_job *logged, struct writer *writer)
{
    struct analysis *analysis = writer->analysis;
    struct vector assignments = assign_ranks(logged);
    const struct assignment *next = VECTOR_ITEMS(logged->arena, &assignments, struct assignment),
                            *end = next + assignments.count;
    size_t most = worker_count(logged->calls / CALLS_FOR_A_WORKER), count = 0;
    struct worker *workers = ARENA_NEW(logged->arena, struct worker, most);
    for (uint64_t calls = 0; next < end; count++) {
        struct worker *worker = &workers[count];
        *worker = (struct worker){logged, next, .analysis.error = &worker->error, .writer = *writer};
        worker->writer.analysis = &worker->analysis;
        do
            calls += next++->thread->calls;
        while (next < end &&
               (count + 1 == most || calls + next->thread->calls / 2 <= logged->calls / most * (count + 1)));
        worker->end = next;
        worker->analysis.shows_progress = count == 0 && analysis->shows_progress;
        worker->analysis.progress = progress_begin("the calls", calls);
        worker->has_thread = count > 0 && pthread_create(&worker->thread, NULL, run_worker, worker) == 0;
    }
    const char *problem = NULL;
    for (struct worker *worker = workers; worker < workers + count; worker++) {
        if (worker->has_thread)
            pthread_join(worker->thread, NULL);
        else
            run_worker(worker);
        if (worker->is_done)
            bundle_merger_add(&writer->pile, bundle_merger_finish(&worker->writer.pile));
        problem = worker->is_done ? problem : worker->error.message;
        analysis_close(&worker->analysis);
    }
    if (problem != NULL)
        analysis_fail(analysis, "%s", problem);
    return (uint64_t)end[-1].rank + 1;
}
