#include "wrap/mpi/job.h"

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
        uint64_t id;
        struct output output;
    } common; /* rank 0's, since patterns and working directories differ between ranks */
    char command[OUTPUT_COMMAND_ROOM];
    char spool[PATH_MAX];
} job;

static void begin_spool(void)
{
    naming_spool(job.common.output.path, job.spool);
    int error = spool_begin(job.spool, job.common.id, (uint64_t)job.rank, 0);
    /* The default lies beside the trace, whose own warning would say the same. */
    if (error != 0 && settings.values[SETTING_SPOOL] != NULL && job.rank == 0)
        tracer_warn("cannot use RONDO_SPOOL %s: %s; recording in memory", job.spool, tracer_error_text(error));
    for (struct thread *thread = threads_all(); thread != NULL; thread = thread->next)
        if (thread->stream.state != NULL)
            spool_attach(&thread->spool, &thread->stream);
}

void job_begin(MPI_Comm comm, bool was_spawned)
{
    job.comm = comm;
    PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    PMPI_Comm_rank(comm, &job.rank);
    PMPI_Comm_size(comm, &job.size);
    if (job.rank == 0) {
        settings_warn();
        output_read_command(job.command);
        job.common.id = hash_pair(clock_nanoseconds(CLOCK_REALTIME), (uint64_t)tracer.pid);
        tree_choose_for_mpi(&job.common.output, was_spawned);
        naming_make_directories(job.common.output.path);
    }
    PMPI_Bcast(&job.common, sizeof job.common, MPI_BYTE, 0, comm);
    finish_leave_to_mpi();
    if (threads_pause()) {
        tree_leave(job.common.output.path);
        begin_spool();
        threads_resume();
    }
}

static struct harvest take_streams(void)
{
    if (!threads_pause())
        return (struct harvest){.lost = 1};
    struct harvest harvest = harvest_take();
    /* All that MPI still allows is to ask whether it has ended, which is not worth a section for each rank. */
    tracer.layers &= ~(1U << LAYER_MPI);
    threads_resume();
    return harvest;
}

void job_end(bool has_threads)
{
    enum { HAS_THREADS, LOSSY, DIGEST, NOT_DIGEST, FACTS };
    struct output *output = &job.common.output;
    struct harvest harvest = take_streams();
    struct job_clock clock = clocks_agree(job.comm);
    uint64_t start = clock_nanoseconds(CLOCK_REALTIME) - (uint64_t)clock.job_length;
    struct bundle streams = harvest_export(&harvest, (uint64_t)job.rank, clock);
    int64_t digest = (int64_t)harvest.rounding_digest, most[FACTS] = {0};
    const int64_t own[FACTS] = {has_threads, (int64_t)settings.lossy, digest, ~digest};
    PMPI_Reduce(own, most, FACTS, MPI_INT64_T, MPI_MAX, 0, job.comm);
    streams = reduce_to_first_rank(job.comm, streams);
    if (job.rank == 0)
        output_write(output,
                     (struct job){(uint64_t)job.size, true, start, (uint64_t)clock.job_length, .command = job.command,
                                  .has_threads = most[HAS_THREADS], .lossy = (uint64_t)most[LOSSY],
                                  .ranks_disagree = most[DIGEST] != ~most[NOT_DIGEST]},
                     streams);

    /* The spool is all there is until the trace is safe. */
    PMPI_Bcast(output, sizeof *output, MPI_BYTE, 0, job.comm);
    bool written = output->fingerprint != 0;
    if (written) {
        harvest_remove_journals(&harvest);
        PMPI_Barrier(job.comm);
        spool_remove_directory(job.spool, settings.values[SETTING_SPOOL] != NULL || job.rank != 0);
    }
    harvest_free(&harvest);
    finish_expect_tail(written ? output : NULL, (uint64_t)job.rank, clock);
    PMPI_Comm_free(&job.comm);
}
