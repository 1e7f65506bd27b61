#include "wrap/mpi/job.h"

#include "wrap/board.h"
#include "wrap/errand.h"
#include "wrap/finish.h"
#include "wrap/mpi/clocks.h"
#include "wrap/mpi/reduce.h"
#include "wrap/naming.h"
#include "wrap/settings.h"
#include "wrap/thread.h"
#include "wrap/tracer.h"
#include "wrap/tree.h"

static struct {
    MPI_Comm comm;
    int rank, size;
    struct {
        uint64_t run;
        bool is_beside;
        struct output output;
        char command[OUTPUT_COMMAND_ROOM];
    } common; /* rank 0's, since patterns and working directories differ between ranks */
    struct spool_facts facts;
    char spool[PATH_MAX];
} job;

static void begin_stretch(void)
{
    spool_begin(job.spool, job.facts);
    job.facts.stretch++;
}

/* The rank gets a journal at once, so that one that dies before its next call is not taken for missing. */
static int keep_journals(void)
{
    board->faults.spool_error = 0;
    begin_stretch();
    if (this_thread != NULL)
        thread_has_stream(this_thread);
    for (struct thread *thread = threads_all(); thread != NULL; thread = thread->next)
        if (thread->stream.state != NULL)
            spool_attach(&thread->spool, &thread->stream);
    return board->faults.spool_error;
}

static void begin_spool(bool has_threads)
{
    job.facts = (struct spool_facts){.run = job.common.run,
                                     .ranks = (uint64_t)job.size,
                                     .has_threads = has_threads,
                                     .is_beside = job.common.is_beside,
                                     .trace = job.common.output.path,
                                     .command = job.common.command,
                                     .process = (uint64_t)job.rank};
    naming_spool(job.common.output.path, job.common.run, job.spool);
    int error = keep_journals();
    if (error == 0)
        return;
    spool_tidy();
    naming_temporary_spool(job.common.run, job.spool);
    job.facts.stretch = 0;
    keep_journals();
    /* The default lies beside the trace, whose own warning would say the same. */
    if (settings.values[SETTING_SPOOL] != NULL && job.rank == 0)
        warn_of_unusable_spool(error, job.spool);
}

void job_begin(MPI_Comm comm, bool was_spawned, bool has_threads)
{
    job.comm = comm;
    PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    PMPI_Comm_rank(comm, &job.rank);
    PMPI_Comm_size(comm, &job.size);
    if (job.rank == 0) {
        settings_warn();
        output_read_command(job.common.command);
        job.common.run = naming_new_run();
        job.common.is_beside = tree_choose_for_mpi(&job.common.output, was_spawned);
        naming_make_directories(job.common.output.path);
    }
    PMPI_Bcast(&job.common, sizeof job.common, MPI_BYTE, 0, comm);
    finish_leave_to_mpi();
    if (threads_pause()) {
        begin_spool(has_threads);
        tree_leave(job.common.output.path);
        threads_resume();
    }
}

static struct harvest take_streams(void)
{
    if (!threads_pause())
        return (struct harvest){.lost = 1};
    struct harvest harvest = harvest_take();
    begin_stretch();
    /* All that MPI still allows is to ask whether it has ended, which is not worth a section for each rank. */
    tracer.layers &= ~(1U << LAYER_MPI);
    threads_resume();
    return harvest;
}

enum { HAS_THREADS, LOSSY, DIGEST, NOT_DIGEST, LACKS_MEMORY, SPOOL_ERROR, LOADING, FACTS };

struct ending {
    struct job_clock clock;
    uint64_t start;
    int64_t most[FACTS];
    struct merged merged;
};

static void write_trace(void *data)
{
    const struct ending *ending = data;
    const int64_t *most = ending->most;
    struct job facts = {(uint64_t)job.size,
                        true,
                        ending->start,
                        (uint64_t)ending->clock.job_length,
                        job.common.command,
                        .has_threads = most[HAS_THREADS],
                        .lossy = (uint64_t)most[LOSSY],
                        .ranks_disagree = most[DIGEST] != ~most[NOT_DIGEST],
                        .run = job.common.run,
                        .loading = (uint64_t)most[LOADING]};
    if (output_write(&job.common.output, facts, ending->merged.streams, !ending->merged.is_whole))
        warn_of_lesser_faults(most[LACKS_MEMORY] || !ending->merged.is_whole, (int)most[SPOOL_ERROR]);
}

void job_end(bool has_threads)
{
    struct harvest harvest = take_streams();
    struct ending ending = {.clock = clocks_agree(job.comm)};
    ending.start = clock_nanoseconds(CLOCK_REALTIME) - (uint64_t)ending.clock.job_length;
    struct merged own = {.calls = harvest_calls(&harvest)};
    own.streams = harvest_export(&harvest, (uint64_t)job.rank, ending.clock);
    own.is_whole = !harvest.has_gaps;
    int64_t digest = (int64_t)harvest.rounding_digest;
    const int64_t facts[FACTS] = {has_threads,
                                  (int64_t)settings.lossy,
                                  digest,
                                  ~digest,
                                  board->faults.lacks_memory,
                                  board->faults.spool_error,
                                  (int64_t)tracer.loading};
    PMPI_Reduce(facts, ending.most, FACTS, MPI_INT64_T, MPI_MAX, 0, job.comm);
    ending.merged = reduce_to_first_rank(job.comm, own, ending.clock);
    if (job.rank == 0)
        errand_run(write_trace, &ending);

    /* The spool is all there is until a whole trace is safe. */
    struct output *output = &job.common.output;
    PMPI_Bcast(output, sizeof *output, MPI_BYTE, 0, job.comm);
    if (output->is_whole) {
        harvest_remove_journals(&harvest);
        PMPI_Barrier(job.comm);
        if (job.rank == 0 || spool_was_made_here())
            spool_tidy();
    }
    harvest_free(&harvest);
    /* Later calls have journals of their own, which name the trace where it is now. */
    if (threads_pause()) {
        begin_stretch();
        threads_resume();
    }
    finish_expect_tail(output->is_whole ? output : NULL, (uint64_t)job.rank, ending.clock);
    PMPI_Comm_free(&job.comm);
}
