#include "wrap/mpi/session.h"

#include "config.h"
#include "format/file.h"
#include "wrap/call.h"
#include "wrap/mpi/handles.h"
#include "wrap/mpi/reduce.h"
#include "wrap/output.h"
#include "wrap/presence.h"
#include "wrap/settings.h"
#include "wrap/system.h"

#include <stdio.h>
#include <stdlib.h>

static struct {
    bool begun;
    MPI_Comm comm;
    int rank, size;
    struct {
        uint64_t id;
        char output[PATH_MAX];
    } job; /* rank 0's, since patterns and working directories differ between ranks */
    char command[2048];
} session;

/* Runs the tracer's own MPI work unseen by the stubs, and leaves errno and the thread as they were. */
static void run_unseen(void (*work)(void))
{
    int error = errno;
    struct thread *thread = this_thread;
    bool was_busy = thread != NULL && thread->busy;
    if (thread != NULL)
        thread->busy = thread->uses_mpi = true;
    work();
    if (thread != NULL) {
        thread->uses_mpi = false;
        thread->busy = was_busy;
    }
    errno = error;
}

static void read_command(void)
{
    int fd = system_open("/proc/self/cmdline", O_RDONLY);
    long length = fd < 0 ? 0 : syscall(SYS_read, fd, session.command, sizeof session.command - 1);
    for (long i = 0; i + 1 < length; i++)
        if (session.command[i] == '\0')
            session.command[i] = ' ';
    if (fd >= 0)
        system_close(fd);
}

static void begin_spool(void)
{
    char directory[PATH_MAX + sizeof ".spool"];
    if (settings_spool() != NULL)
        (void)snprintf(directory, sizeof directory, "%s", settings_spool());
    else
        (void)snprintf(directory, sizeof directory, "%s.spool", session.job.output);
    int error = spool_begin(directory, session.job.id, session.rank);
    /* The default lies beside the trace, whose own warning would say the same. */
    if (error != 0 && settings_spool() != NULL && session.rank == 0)
        tracer_warn("cannot use RONDO_SPOOL %s: %s; recording in memory", directory, strerror(error));
    if (this_thread != NULL)
        thread_has_stream(this_thread);
}

static void begin(void)
{
    int threading = MPI_THREAD_MULTIPLE;
    PMPI_Query_thread(&threading);
    handles_begin(threading == MPI_THREAD_MULTIPLE);
    if (PMPI_Comm_dup(MPI_COMM_WORLD, &session.comm) != MPI_SUCCESS)
        return;
    session.begun = true;
    PMPI_Comm_set_errhandler(session.comm, MPI_ERRORS_RETURN);
    PMPI_Comm_rank(session.comm, &session.rank);
    PMPI_Comm_size(session.comm, &session.size);
    if (session.rank == 0) {
        settings_warn();
        read_command();
        session.job.id = hash_pair(clock_nanoseconds(CLOCK_REALTIME), (uint64_t)tracer.pid);
        if (!settings_output(session.job.output, false))
            session.job.output[0] = '\0';
    }
    PMPI_Bcast(&session.job, sizeof session.job, MPI_BYTE, 0, session.comm);
    if (session.job.output[0] != '\0')
        begin_spool();
}

static int begin_after(int result)
{
    if (result == MPI_SUCCESS && !session.begun && !settings_disabled() && !presence_yields())
        run_unseen(begin);
    return result;
}

int session_init(int *argc, char ***argv)
{
    return begin_after(PMPI_Init(argc, argv));
}

int session_init_thread(int *argc, char ***argv, int required, int *provided)
{
    return begin_after(PMPI_Init_thread(argc, argv, required, provided));
}

int session_abort(MPI_Comm comm, int code)
{
    return PMPI_Abort(comm, code);
}

#if MPI_VERSION >= 4
int session_open(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *opened)
{
    int result = PMPI_Session_init(info, errhandler, opened);
    if (result == MPI_SUCCESS && !session.begun)
        handles_begin(true);
    return result;
}

int session_close(MPI_Session *opened)
{
    return PMPI_Session_finalize(opened);
}
#endif

static struct bundle export_stream(struct stream *stream, uint64_t thread, struct job_clock clock)
{
    char host[HOST_NAME_MAX + 1] = "";
    (void)gethostname(host, sizeof host - 1);
    stream->state->host = stream_add_name(stream, host);
    stream->state->rank = (uint64_t)session.rank;
    stream->state->thread = thread;
    stream->state->nanoseconds_per_tick = clock_nanoseconds_per_tick();
    return bundle_of_stream(&stream->arena, clock);
}

/* A rank that cannot export its calls still has a place in the trace, which then counts them as lost. */
static struct bundle export_nothing(struct job_clock clock)
{
    struct stream stream;
    if (!stream_open(&stream))
        return (struct bundle){NULL, 0};
    stream.state->lost = larger(tracer.lost, 1);
    stream.state->timed = tracer.clock != CLOCK_OFF;
    struct bundle bundle = export_stream(&stream, 0, clock);
    stream_close(&stream);
    return bundle;
}

/* The thread whose stream has the lowest number from `least` up, or NULL. */
static struct thread *next_with_stream(struct thread *threads, uint64_t least)
{
    struct thread *found = NULL;
    for (struct thread *thread = threads; thread != NULL; thread = thread->next) {
        const struct stream_state *state = thread->stream.state;
        if (state != NULL && state->thread >= least && (found == NULL || state->thread < found->stream.state->thread))
            found = thread;
    }
    return found;
}

static struct bundle export_rank(struct thread *threads, struct job_clock clock)
{
    uint64_t skipped = 0, count = 0;
    for (struct thread *thread = threads; thread != NULL; thread = thread->next)
        skipped += thread->skipped;
    struct bundle rank = {NULL, 0};
    for (struct thread *thread = next_with_stream(threads, 0); thread != NULL;
         thread = next_with_stream(threads, thread->stream.state->thread + 1)) {
        /* One that never left the tracer's code may have left its stream half changed. */
        if (thread != this_thread && thread->busy)
            arena_rollback(&thread->stream.arena);
        thread->stream.state->lost += count == 0 ? tracer.lost : 0;
        thread->stream.state->skipped = count == 0 ? skipped : 0;
        struct bundle stream = export_stream(&thread->stream, thread->stream.state->thread, clock);
        rank = count++ == 0 ? stream : reduce_join(rank, stream);
    }
    return rank.data != NULL ? rank : export_nothing(clock);
}

/* Clocks of different nodes need not agree, so the ranks line up their ends instead of their starts. */
static struct job_clock agree_on_clock(void)
{
    PMPI_Barrier(session.comm);
    double own = (double)(clock_nanoseconds(CLOCK_MONOTONIC) - tracer.origin_nanoseconds), longest = own;
    PMPI_Allreduce(&own, &longest, 1, MPI_DOUBLE, MPI_MAX, session.comm);
    return (struct job_clock){longest - own, longest};
}

static bool write_trace(struct bundle streams, uint64_t end, struct job_clock clock)
{
    uint64_t length = (uint64_t)clock.job_length;
    struct job job = {(uint64_t)session.size, true,         end - length, length, session.command, settings_user(),
                      settings_job_id(),      RONDO_VERSION};
    struct bundle file = file_encode(&job, streams);
    int error = session.job.output[0] == '\0' ? ENAMETOOLONG
                : file.data == NULL           ? ENOMEM
                                              : output_write(session.job.output, file, session.job.id);
    char fallback[PATH_MAX];
    const char *wanted = session.job.output[0] == '\0' ? "named by RONDO_OUTPUT" : session.job.output;
    bool saved = error != 0 && file.data != NULL && settings_output(fallback, true) &&
                 output_write(fallback, file, session.job.id) == 0;
    free(file.data);
    if (error != 0)
        tracer_warn("cannot write the trace %s: %s%s%s", wanted, strerror(error), saved ? "; it is in " : "",
                    saved ? fallback : "");
    return error == 0 || saved;
}

static void end(void)
{
    struct thread *threads = threads_stop();
    struct job_clock clock = agree_on_clock();
    uint64_t now = clock_nanoseconds(CLOCK_REALTIME);
    struct bundle streams = reduce_to_first_rank(session.comm, export_rank(threads, clock));
    int written = session.rank == 0 && write_trace(streams, now, clock);
    free(streams.data);

    /* The spool is all there is until the trace is safe. */
    PMPI_Bcast(&written, 1, MPI_INT, 0, session.comm);
    if (written) {
        for (struct thread *thread = threads; thread != NULL; thread = thread->next)
            spool_remove(&thread->spool);
        PMPI_Barrier(session.comm);
        spool_end(settings_spool() == NULL && session.rank == 0);
    }
    PMPI_Comm_free(&session.comm);
}

/* The trace is written before MPI ends, so the call is recorded as a success that took no time. */
static void record_finalize(struct thread *thread)
{
    struct call *call = thread->calls;
    if (thread->depth != 1 || call->function != FUNCTION_MPI_Finalize || !thread_begin_work(thread))
        return;
    call->end = call->start;
    if (call_select(call)) {
        put(call, 0);
        call_commit(call);
    }
    call_leave(call);
}

int session_finalize(void)
{
    if (session.begun && !tracer_is_in_child()) {
        session.begun = false;
        if (this_thread != NULL)
            record_finalize(this_thread);
        run_unseen(end);
    }
    return PMPI_Finalize();
}
