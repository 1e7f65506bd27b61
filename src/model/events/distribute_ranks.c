/* Implements analysis_distribute(). The processes take chunks of ranks in turn. A worker sends the first process the
 * results of a chunk, and is told whether to continue, so that a failure anywhere leaves no process waiting. */
#include "model/events/analysis_context.h"

enum { LARGEST_CHUNK = 64, CHUNKS_PER_PROCESS = 8 };

struct distribution {
    const struct rank_task *rank_task;
    int processes;
    int64_t chunk_size, chunks;
    int64_t chunk; /* the current chunk */
    struct buffer results;
    struct blob received;
};

static void merge_results(struct analysis *analysis, struct distribution *work, struct slice results)
{
    for (struct input in = input_of(&analysis->lasting, results); in.at < in.end;) {
        int64_t rank = read_signed(&in);
        struct input result = input_of(&analysis->lasting, read_slice(&in));
        arena_reset(&analysis->arena);
        work->rank_task->merge(analysis, rank, &result, work->rank_task->data);
    }
}

static void scan_chunk(struct analysis *analysis, void *data)
{
    struct distribution *work = data;
    int64_t first = work->chunk * work->chunk_size;
    for (int64_t rank = first; rank < first + work->chunk_size && rank < analysis->info->ranks; rank++) {
        if (!filter_admits_rank(analysis->filter, rank))
            continue;
        arena_reset(&analysis->arena);
        struct buffer out = {.arena = &analysis->arena};
        work->rank_task->scan(analysis, rank, &out, work->rank_task->data);
        analysis_check_cursor(analysis, analysis->cursor);
        write_signed(&work->results, rank);
        write_slice(&work->results, buffer_slice(&out));
        if (analysis->parallel->rank == 0) {
            merge_results(analysis, work, buffer_slice(&work->results));
            work->results.size = 0;
        }
    }
}

static void merge_received(struct analysis *analysis, void *data)
{
    struct distribution *work = data;
    merge_results(analysis, work, blob_slice(work->received));
}

static bool run_worker(struct analysis *analysis, struct distribution *work)
{
    const struct parallel *parallel = analysis->parallel;
    bool done = true, goes_on = true;
    for (work->chunk = parallel->rank; work->chunk < work->chunks && goes_on; work->chunk += work->processes) {
        work->results.size = 0;
        done = analysis_try(analysis, scan_chunk, work);
        parallel->send(0, &done, sizeof done);
        parallel->send(0, work->results.data, work->results.size);
        parallel_receive_into(parallel, 0, &goes_on, sizeof goes_on);
    }
    return done;
}

/* Runs in the first process. After a failure, it must still receive one more chunk from each worker. */
static bool run_first_process(struct analysis *analysis, struct distribution *work)
{
    const struct parallel *parallel = analysis->parallel;
    bool done = true, goes_on = true;
    for (int64_t end = work->chunks; work->chunk < end; work->chunk++) {
        int owner = (int)(work->chunk % work->processes);
        if (owner == 0 && goes_on) {
            done = goes_on = analysis_try(analysis, scan_chunk, work);
        } else if (owner != 0) {
            bool has_scanned = false;
            parallel_receive_into(parallel, owner, &has_scanned, sizeof has_scanned);
            work->received = parallel->receive(owner);
            if (goes_on && has_scanned)
                done = analysis_try(analysis, merge_received, work);
            goes_on &= has_scanned && done;
            parallel->send(owner, &goes_on, sizeof goes_on);
            blob_free(work->received);
        }
        if (!goes_on)
            end = (int64_t)smaller((uint64_t)end, (uint64_t)(work->chunk + work->processes));
    }
    return done;
}

bool analysis_distribute(struct analysis *analysis, const struct rank_task *rank_task)
{
    struct distribution work = {rank_task, rank_task->cannot_split ? 1 : analysis->parallel->size,
                                .results.arena = &analysis->lasting};
    uint64_t ranks = (uint64_t)analysis->info->ranks, processes = (uint64_t)work.processes;
    work.chunk_size = (int64_t)larger(1, smaller(LARGEST_CHUNK, ranks / processes / CHUNKS_PER_PROCESS));
    work.chunks = (analysis->info->ranks + work.chunk_size - 1) / work.chunk_size;
    analysis->calls = 0;
    analysis->progress.total = analysis->info->calls / processes;
    analysis_require(analysis, parallel_agree(analysis->parallel, true, analysis->error));
    int process = analysis->parallel->rank;
    bool done = process >= work.processes || (process == 0 ? run_first_process : run_worker)(analysis, &work);
    progress_clear(&analysis->progress);
    analysis_require(analysis, parallel_agree(analysis->parallel, done, analysis->error));
    return process == 0;
}
