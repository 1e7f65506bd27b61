#include "replay/rank_threads.h"

#include "base/command/progress_bar.h"
#include "model/replay_delays.h"
#include "replay/mpi/send_buffers.h"
#include "replay/partial/unmatched_messages.h"
#include "replay/prepare/polling_loops.h"
#include "replay/replay_plugins.h"
#include "replay/stream_schedule.h"

#include <unistd.h>

struct worker {
    struct replay replay;
    struct engine engine;
    pthread_t thread;
};

void threads_abort(const struct replay *replay)
{
    if (schedule_fail(replay->schedule))
        (void)fprintf(stderr, "rondo: rank %d: %s\n", replay->rank, replay_error(replay));
    if (replay->has_mpi)
        PMPI_Abort(MPI_COMM_WORLD, EXIT_BAD_INPUT);
    _exit(EXIT_BAD_INPUT);
}

static void *work(void *data)
{
    struct worker *worker = data;
    struct replay *replay = &worker->replay;
    jmp_buf jump;
    replay_lock(replay);
    if (!REPLAY_TRY(replay, jump))
        threads_abort(replay);
    engine_run(&worker->engine);
    schedule_add_threads(replay->schedule, -1);
    replay_unlock(replay);
    return NULL;
}

/* Gives the threads of each child process a table of file descriptors of their own. */
static void assign_files(struct replay *rank, struct worker *workers, size_t count)
{
    struct arena *arena = rank->arena;
    struct table of_process = {0}, of_thread = {0};
    size_t stream_count = 0;
    const struct stream_info *streams =
        count > 1 ? replay_list_streams(rank, rank->rank, rank->rank + 1, &stream_count) : NULL;
    for (size_t i = 0; i < stream_count; i++) {
        uint64_t child = streams[i].process;
        if (child == 0)
            continue;
        if (table_get(arena, &of_process, child) == 0)
            table_put(arena, &of_process, child, arena_ref(arena, ARENA_NEW(arena, struct open_files, 1)));
        table_put(arena, &of_thread, (uint64_t)streams[i].thread, table_get(arena, &of_process, child));
    }
    for (struct worker *worker = workers; worker < workers + count; worker++) {
        ref files = (ref)table_get(arena, &of_thread, (uint64_t)worker->replay.thread);
        worker->replay.files = files == 0 ? rank->files : arena_at(arena, files);
        worker->replay.files->threads_left++;
    }
}

static void prepare(struct replay *rank, struct worker *worker, const struct rank_plan *plan, const bool *polls_to_wait,
                    size_t index)
{
    struct replay *replay = &worker->replay;
    *replay = *rank;
    replay->thread = plan->threads[index];
    replay->while_waiting = NULL;
    memset(replay->buffers, 0, sizeof replay->buffers);
    replay->filled = 0;
    if (!arena_open(&replay->call_arena, false))
        replay_fail(rank, "out of memory");
    replay->call_arena.escape = rank->call_arena.escape;
    worker->engine = (struct engine){
        .replay = replay, .plan = plan, .cutoff = plan->cutoffs == NULL ? UINT64_MAX : plan->cutoffs[index]};
    worker->engine.plugins = replay_plugins_of_thread(replay);
    worker->engine.polls_to_wait = polls_to_wait;
    engine_prepare(&worker->engine);
}

/* Waits for as long as the job took to load its program and libraries. Replay's own start-up counts towards that. So
 * does a longer MPI_Init, since one MPI does there what another does while it is loaded. */
static void pass_loading(struct replay *replay, const struct rank_plan *plan)
{
    double longer_init = replay->process->init_seconds - plan->start_seconds;
    double loading = replay->options.delay ? delays_loading(replay->trace) / replay->options.speed : 0;
    pacer_start(&replay->pacer, replay->options.spin);
    replay->pacer.owed = replay->process->began + loading - (longer_init > 0 ? longer_init : 0) - now_seconds();
    if (pacer_must_wait(&replay->pacer))
        pacer_wait(&replay->pacer);
}

struct outcome threads_run(struct replay *replay, const struct rank_plan *plan, double origin)
{
    struct process *process = replay->process;
    struct worker *workers = ARENA_NEW(replay->arena, struct worker, plan->thread_count);
    struct outcome outcome = {0};
    replay->concurrent = plan->mpi_thread_count > 1;
    replay_plugins_begin_rank(replay);
    const bool *polls_to_wait = polling_find_waits(replay);
    for (size_t i = 0; i < plan->thread_count; i++)
        prepare(replay, &workers[i], plan, polls_to_wait, i);
    assign_files(replay, workers, plan->thread_count);
    bool shows_progress = replay->rank == 0 && (replay->options.progress || progress_has_terminal());
    outcome.preparation_seconds = now_seconds() - process->began;
    if (replay->has_mpi) {
        pass_loading(replay, plan);
        PMPI_Barrier(replay->comm);
        origin = now_seconds();
    }
    process->threaded = plan->thread_count > 1;
    schedule_add_threads(replay->schedule, (int)plan->thread_count - !replay->has_mpi);
    jmp_buf *escape = replay->arena->escape;
    /* Worker 0 is the job's main thread. It runs in this thread, so it starts last. */
    for (size_t i = plan->thread_count; i-- > 0;) {
        workers[i].engine.origin = origin;
        workers[i].engine.shows_progress = shows_progress && i == 0;
        if (i == 0) {
            work(&workers[i]);
        } else if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0) {
            replay_lock(replay);
            replay_fail(replay, "cannot start %zu threads", plan->thread_count);
        }
    }
    for (size_t i = 0; i < plan->thread_count; i++) {
        if (i > 0)
            pthread_join(workers[i].thread, NULL);
        outcome_add(&outcome, &workers[i].engine.outcome, true);
    }
    process->threaded = false;
    replay->arena->escape = escape;
    if (plan->cutoffs != NULL)
        unmatched_drain(replay);
    if (replay->has_mpi)
        PMPI_Barrier(replay->comm);
    send_buffers_end(replay);
    outcome.seconds = now_seconds() - origin;
    replay_plugins_end_rank(replay);
    return outcome;
}
