#include "wrap/mpi/job_trace.h"

#include "format/process_table.h"
#include "wrap/core/environment.h"
#include "wrap/core/private_io.h"
#include "wrap/core/settings.h"
#include "wrap/core/thread.h"
#include "wrap/core/trace_naming.h"
#include "wrap/core/tracer.h"
#include "wrap/interpose/bypass_detection.h"
#include "wrap/mpi/all_ranks_check.h"
#include "wrap/mpi/clock_sync.h"
#include "wrap/mpi/merge_tree.h"
#include "wrap/posix/descriptor_checks.h"
#include "wrap/process/process_exit.h"
#include "wrap/process/process_tree.h"
#include "wrap/process/shared_state.h"
#include "wrap/process/tree_trace.h"
#include "wrap/process/workflow.h"

static struct {
    MPI_Comm comm;
    int rank, size;
    struct {
        uint64_t run, start;
        bool is_beside, may_use_choice, is_exact;
        struct lineage lineage;
        struct output output;
        char command[OUTPUT_COMMAND_ROOM];
    } common; /* rank 0's values, since name patterns and working directories differ between ranks */
    char own_command[OUTPUT_COMMAND_ROOM];
    bool has_new_command;          /* the rank before this one has another */
    bool has_relatives, announces; /* on rank 0 */
    const struct live_spool *spool;
    uint64_t stretch;
} job;

static void begin_stretch(void)
{
    if (job.spool != NULL)
        journal_files_begin(job.spool, (uint64_t)job.rank, job.stretch++);
}

/* The rank gets a journal at once, so that it is not taken for missing if it dies before its next call. */
static void move_to_node_spool(void *has_threads)
{
    job.spool = tree_join_node(&(struct live_facts){.run = job.common.run,
                                                    .ranks = (uint64_t)job.size,
                                                    .start = job.common.start,
                                                    .has_threads = *(bool *)has_threads,
                                                    .is_beside = job.common.is_beside,
                                                    .is_first = job.rank == 0,
                                                    .trace = job.common.output.path,
                                                    .command = job.common.command,
                                                    .may_use_choice = job.common.may_use_choice,
                                                    .lineage = job.common.lineage});
    begin_stretch();
    if (this_thread != NULL)
        thread_has_stream(this_thread);
    for (struct thread *thread = threads_all(); thread != NULL; thread = thread->next)
        if (thread->stream.state != NULL)
            journal_file_attach(&thread->journal, &thread->stream);
    tree_become_rank((uint64_t)job.rank, job.common.output.path, job.common.lineage.workflow);
}

/* A rank needs a row in the process table only if it runs another command than its predecessor. */
static void compare_commands(void)
{
    uint64_t own = hash_bytes(job.own_command, strlen(job.own_command), 0), before = own;
    PMPI_Sendrecv(&own, 1, MPI_UINT64_T, job.rank + 1 < job.size ? job.rank + 1 : MPI_PROC_NULL, 0, &before, 1,
                  MPI_UINT64_T, job.rank > 0 ? job.rank - 1 : MPI_PROC_NULL, 0, job.comm, MPI_STATUS_IGNORE);
    job.has_new_command = before != own;
}

void job_begin(MPI_Comm comm, bool was_spawned, bool has_threads)
{
    job.comm = comm;
    PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    PMPI_Comm_rank(comm, &job.rank);
    PMPI_Comm_size(comm, &job.size);
    output_read_command(job.own_command);
    if (job.rank == 0) {
        settings_warn();
        memcpy(job.common.command, job.own_command, sizeof job.own_command);
        job.common.run = naming_new_run();
        job.common.start = clock_nanoseconds(CLOCK_REALTIME);
        job.common.is_exact = tracer.is_exact;
        job.common.may_use_choice = live_choice_is_local();
        /* If the launcher offers this MPI no PMI, each of its tasks is a job of one rank. */
        bool is_later_task = job.size == 1 && environment_launched_rank() > 0;
        job.common.is_beside = tree_choose_for_mpi(&job.common.output, was_spawned || is_later_task);
        naming_make_directories(job.common.output.path);
        struct job placed = {0};
        job.announces = tree_place_mpi_job(&placed, job.common.output.path) || (was_spawned && tree_is_run());
        job.has_relatives = placed.has_relatives || was_spawned || is_later_task;
        job.common.lineage = placed.lineage;
    }
    PMPI_Bcast(&job.common, sizeof job.common, MPI_BYTE, 0, comm);
    compare_commands();
    if (job.common.is_exact)
        clocks_compare_early(comm);
    process_exit_leave_to_mpi();
    if (threads_pause()) {
        private_io_run(move_to_node_spool, &has_threads);
        threads_resume();
    }
}

void job_change_comm(MPI_Comm comm)
{
    PMPI_Comm_free(&job.comm);
    PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    job.comm = comm;
}

bool job_await_all_ranks(bool is_patient)
{
    return all_ranks_arrive(job.comm, is_patient);
}

static struct collected_streams take_streams(void)
{
    if (!threads_pause())
        return (struct collected_streams){.lost = 1};
    bypass_check_process();
    check_all_descriptors();
    struct collected_streams collected = collect_streams();
    begin_stretch();
    /* After this, MPI allows only queries such as MPI_Finalized, which are not worth a late section for each rank. */
    tracer.layers &= ~(1U << LAYER_MPI);
    threads_resume();
    return collected;
}

enum { HAS_THREADS, LOSSY, DIGEST, NOT_DIGEST, LACKS_MEMORY, SPOOL_ERROR, SAVER_ERROR, LOADING, FACTS };

struct ending {
    struct job_clock clock;
    uint64_t start;
    int64_t most[FACTS];
    struct collected_streams collected;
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
                        .loading = (uint64_t)most[LOADING],
                        .lineage = job.common.lineage,
                        .has_relatives = job.has_relatives,
                        .program = program_invocation_short_name};
    if (output_write(&job.common.output, facts, ending->merged.streams, !ending->merged.is_whole))
        warn_of_lesser_faults(most[LACKS_MEMORY] || !ending->merged.is_whole, (int)most[SPOOL_ERROR],
                              (int)most[SAVER_ERROR]);
    if (job.announces)
        workflow_announce(facts.lineage.workflow, job.common.output.path);
}

static void add_own_row(struct arena *arena, struct contents *contents, void *text)
{
    struct buffer rows = {.arena = arena};
    process_row_write(&rows, &(struct process_row){{[ROW_RANK] = 1 + (uint64_t)job.rank}, *(const struct slice *)text});
    write_bytes(&rows, contents->processes.data, contents->processes.size);
    contents->processes = buffer_slice(&rows);
}

static void export_rank(void *data)
{
    struct ending *ending = data;
    ending->merged.calls = collected_calls(&ending->collected);
    ending->merged.streams = tree_export_rank(&ending->collected, ending->clock);
    ending->merged.is_whole = !ending->collected.has_gaps;
    if (!job.has_new_command)
        return;
    char text[LONGEST_PROGRAM + 1 + LONGEST_COMMAND];
    ending->merged.streams = bundle_extend(ending->merged.streams, add_own_row,
                                           process_text(text, program_invocation_short_name, job.own_command));
}

static void settle_rank(void *collected)
{
    tree_settle_rank(collected, job.common.output.is_whole);
}

static void note_written(void *unused)
{
    (void)unused;
    tree_note_written(&job.common.output);
}

void job_end(bool has_threads)
{
    struct ending ending = {.collected = take_streams()};
    ending.collected.has_one_mpi_stream = !has_threads || !tracer.has_threads;
    ending.clock = clocks_agree(job.comm);
    ending.start = clock_nanoseconds(CLOCK_REALTIME) - (uint64_t)ending.clock.job_length;
    private_io_run(export_rank, &ending);
    int64_t digest = (int64_t)ending.collected.rounding_digest;
    const int64_t facts[FACTS] = {has_threads,
                                  (int64_t)settings.lossy,
                                  digest,
                                  ~digest,
                                  shared_state->faults.lacks_memory,
                                  shared_state->faults.spool_error,
                                  shared_state->faults.saver_error,
                                  (int64_t)tracer.loading};
    PMPI_Reduce(facts, ending.most, FACTS, MPI_INT64_T, MPI_MAX, 0, job.comm);
    ending.merged = reduce_to_first_rank(job.comm, ending.merged, ending.clock);
    if (job.rank == 0)
        private_io_run(write_trace, &ending);

    /* The journals must stay until every rank knows that a complete trace has been written. */
    struct output *output = &job.common.output;
    PMPI_Bcast(output, sizeof *output, MPI_BYTE, 0, job.comm);
    private_io_run(settle_rank, &ending.collected);
    collected_free(&ending.collected);
    if (output->is_whole) {
        PMPI_Barrier(job.comm);
        private_io_run(note_written, NULL);
    }
    process_exit_after_mpi(output->is_whole);
    PMPI_Comm_free(&job.comm);
}
