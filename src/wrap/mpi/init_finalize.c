#include "wrap/mpi/init_finalize.h"

#include "wrap/mpi/all_ranks_check.h"
#include "wrap/mpi/capture_mpi.h"
#include "wrap/mpi/job_trace.h"
#include "wrap/posix/capture_stdio.h"

static struct {
    bool begun, has_ended, has_world;
    bool ends_by_attribute, has_threads;
    _Atomic int sessions;
    struct call *ending; /* the program's call that ends MPI, or NULL if it is not being recorded */
#ifdef HAVE_MPI_SESSIONS
    MPI_Session own;
#endif
} lifecycle;

/* Runs the tracer's own MPI calls without recording them, and leaves errno and the thread's state as they were. */
static void run_unseen(void (*work)(void))
{
    int error = errno;
    struct thread *thread = this_thread;
    bool was_busy = thread != NULL && thread->busy;
    if (thread != NULL) {
        SET_RELAXED(thread->busy, true);
        thread->uses_mpi = true;
    }
    work();
    if (thread != NULL) {
        thread->uses_mpi = false;
        SET_RELEASED(thread->busy, was_busy);
    }
    errno = error;
}

/* Records a running call as a success that took no time, since the trace is finished before the call returns. */
static void record_now(struct call *call, const int64_t *values, size_t count)
{
    if (!thread_begin_work(call->thread))
        return;
    call->ok = true;
    call->end = call->start = clock_ticks();
    if (call_select(call)) {
        for (size_t i = 0; i < count; i++)
            put(call, values[i]);
        put(call, MPI_SUCCESS);
        call_commit(call);
    }
    call->wanted = false;
    SET_RELEASED(call->thread->busy, false);
}

/* Returns the running call of this function, or NULL if its stub is not recording it. */
static struct call *call_under_way(enum function_id function)
{
    struct thread *thread = this_thread;
    struct call *call = thread == NULL || thread->busy || thread->depth == 0 ? NULL : &thread->calls[thread->depth - 1];
    return call != NULL && call->function == function ? call : NULL;
}

static void write_trace(void)
{
    job_end(lifecycle.has_threads);
}

static void end_job(const int64_t *values, size_t count)
{
    struct call *call = lifecycle.ending;
    lifecycle.begun = false;
    lifecycle.has_ended = true;
    capture_stdio_finish();
    if (call != NULL) {
        call->wanted = true;
        call->runs_callbacks = false;
        if (tracer.keeps_order && thread_begin_work(call->thread))
            order_before(call);
        record_now(call, values, count);
    }
    run_unseen(write_trace);
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, and libraries close their files then. The tracer's
 * attribute is the oldest and so is deleted last. */
static int end_by_attribute(MPI_Comm comm, int keyval, void *value, void *extra)
{
    (void)comm, (void)keyval, (void)value, (void)extra;
    if (lifecycle.begun && !tracer_is_in_child())
        end_job(NULL, 0);
    return MPI_SUCCESS;
}

static int refuse_copy(MPI_Comm comm, int keyval, void *extra, void *value, void *copy, int *is_copied)
{
    (void)comm, (void)keyval, (void)extra, (void)value, (void)copy;
    *is_copied = false;
    return MPI_SUCCESS;
}

static bool should_begin(void)
{
    return !lifecycle.begun && !lifecycle.has_ended && tracer_is_active() && tracer.layers != 0;
}

static void note_threading(int level)
{
    tracer.has_seen_mpi = true;
    tracer.mpi_has_threads |= level == MPI_THREAD_MULTIPLE;
    lifecycle.has_threads |= level >= MPI_THREAD_SERIALIZED;
}

bool lifecycle_world(MPI_Group *world)
{
    if (lifecycle.has_world)
        return PMPI_Comm_group(MPI_COMM_WORLD, world) == MPI_SUCCESS;
#ifdef HAVE_MPI_SESSIONS
    if (lifecycle.begun)
        return PMPI_Group_from_session_pset(lifecycle.own, "mpi://WORLD", world) == MPI_SUCCESS;
#endif
    return false;
}

/* The process continues as if it had no MPI, since its messages could not be replayed. */
static void continue_without_mpi(void)
{
    lifecycle.has_ended = true;
    tracer.layers &= ~(1U << LAYER_MPI | 1U << LAYER_MPIIO);
    unseen_note(NOTE_RANKS, "");
}

static void begin_world(void)
{
    int threading = MPI_THREAD_MULTIPLE, keyval = MPI_KEYVAL_INVALID;
    MPI_Comm comm, parent = MPI_COMM_NULL;
    PMPI_Query_thread(&threading);
    note_threading(threading);
    if (should_begin() && !all_ranks_are_traced(MPI_COMM_WORLD))
        continue_without_mpi();
    if (should_begin() && PMPI_Comm_dup(MPI_COMM_WORLD, &comm) == MPI_SUCCESS) {
        lifecycle.begun = true;
        PMPI_Comm_get_parent(&parent);
        job_begin(comm, parent != MPI_COMM_NULL, lifecycle.has_threads);
    }
    lifecycle.has_world = true;
    lifecycle.ends_by_attribute =
        lifecycle.begun && PMPI_Comm_create_keyval(refuse_copy, end_by_attribute, &keyval, NULL) == MPI_SUCCESS &&
        PMPI_Comm_set_attr(MPI_COMM_SELF, keyval, NULL) == MPI_SUCCESS;
    if (keyval != MPI_KEYVAL_INVALID)
        PMPI_Comm_free_keyval(&keyval);
}

static int begin_after(int result)
{
    if (result == MPI_SUCCESS && tracer_is_active())
        run_unseen(begin_world);
    return result;
}

int lifecycle_init(int *argc, char ***argv)
{
    return begin_after(PMPI_Init(argc, argv));
}

int lifecycle_init_thread(int *argc, char ***argv, int required, int *provided)
{
    return begin_after(PMPI_Init_thread(argc, argv, required, provided));
}

int lifecycle_abort(MPI_Comm comm, int code)
{
    struct call *call = call_under_way(FUNCTION_MPI_Abort);
    if (call != NULL)
        record_now(call, (const int64_t[]){encode_comm(comm), code}, 2);
    return PMPI_Abort(comm, code);
}

/* Holds back the call that ends MPI, so that the calls of the program's callbacks come before it and are not nested. */
static void set_aside(enum function_id function)
{
    struct call *call = call_under_way(function);
    lifecycle.ending = call;
    if (call != NULL) {
        call->wanted = false;
        call->runs_callbacks = true;
    }
}

static void end_own_session(void)
{
#ifdef HAVE_MPI_SESSIONS
    if (lifecycle.own != (MPI_Session){0} && lifecycle.own != MPI_SESSION_NULL)
        PMPI_Session_finalize(&lifecycle.own);
#endif
}

int lifecycle_finalize(void)
{
    if (!lifecycle.begun || tracer_is_in_child())
        return PMPI_Finalize();
    set_aside(FUNCTION_MPI_Finalize);
    if (!lifecycle.ends_by_attribute || lifecycle.sessions > 0)
        end_job(NULL, 0);
    int result = PMPI_Finalize();
    /* If one of the program's callbacks failed, MPI never reached the tracer's. */
    int has_ended = 1;
    if (lifecycle.begun && PMPI_Finalized(&has_ended) == MPI_SUCCESS && !has_ended)
        end_job(NULL, 0);
    run_unseen(end_own_session);
    return result;
}

#ifdef HAVE_MPI_SESSIONS
/* MPI_Session_init need not be collective. The tracer makes its communicator there only with MPICH, where it is. With
 * another MPI, a program that never calls MPI_Init leaves a trace for each process. */
static void begin_by_session(void)
{
    note_threading(MPI_THREAD_MULTIPLE);
#ifdef MPICH_NUMVERSION
    MPI_Group world;
    MPI_Comm comm;
    if (!should_begin() || PMPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &lifecycle.own) != MPI_SUCCESS ||
        PMPI_Group_from_session_pset(lifecycle.own, "mpi://WORLD", &world) != MPI_SUCCESS)
        return;
    lifecycle.begun =
        PMPI_Comm_create_from_group(world, "rondo", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm) == MPI_SUCCESS;
    PMPI_Group_free(&world);
    if (lifecycle.begun)
        job_begin(comm, false, lifecycle.has_threads);
#endif
}

int lifecycle_session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *opened)
{
    int result = PMPI_Session_init(info, errhandler, opened);
    if (result == MPI_SUCCESS && lifecycle.sessions++ == 0 && tracer_is_active())
        run_unseen(begin_by_session);
    return result;
}

int lifecycle_session_finalize(MPI_Session *opened)
{
    bool is_open = opened != NULL && *opened != MPI_SESSION_NULL;
    if (is_open && --lifecycle.sessions == 0 && lifecycle.begun && !lifecycle.has_world && !tracer_is_in_child()) {
        set_aside(FUNCTION_MPI_Session_finalize);
        end_job(&(int64_t){encode_session(*opened)}, 1);
        run_unseen(end_own_session);
    }
    return PMPI_Session_finalize(opened);
}
#endif
