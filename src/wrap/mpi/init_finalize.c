#include "wrap/mpi/init_finalize.h"

#include "wrap/interpose/mpi/entry_points.h"
#include "wrap/mpi/all_ranks_check.h"
#include "wrap/mpi/capture_mpi.h"
#include "wrap/mpi/job_trace.h"
#include "wrap/mpi/own_session.h"
#include "wrap/posix/capture_stdio.h"
#include "wrap/process/process_exit.h"

#include <pthread.h>

static struct {
    bool begun, has_ended, has_world;
    bool ends_by_attribute, has_threads;
    _Atomic int sessions;
    struct call *ending; /* the program's call that ends MPI, or NULL if it is not being recorded */
} lifecycle;

struct unseen {
    struct thread *thread;
    bool was_busy, used_mpi;
    int error;
};

/* The tracer's own MPI calls go between these two. They are not recorded, and leave errno and the thread's state as
 * they were. */
static struct unseen begin_unseen(void)
{
    struct thread *thread = this_thread;
    if (thread == NULL)
        return (struct unseen){.error = errno};
    struct unseen unseen = {thread, thread->busy, thread->uses_mpi, errno};
    SET_RELAXED(thread->busy, true);
    thread->uses_mpi = true;
    return unseen;
}

static void end_unseen(struct unseen unseen)
{
    if (unseen.thread != NULL) {
        unseen.thread->uses_mpi = unseen.used_mpi;
        SET_RELEASED(unseen.thread->busy, unseen.was_busy);
    }
    errno = unseen.error;
}

static void run_unseen(void (*work)(void))
{
    struct unseen unseen = begin_unseen();
    work();
    end_unseen(unseen);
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
    return lifecycle.has_world ? PMPI_Comm_group(MPI_COMM_WORLD, world) == MPI_SUCCESS : own_session_world(world);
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
    if (lifecycle.begun && PMPI_Comm_dup(MPI_COMM_WORLD, &comm) == MPI_SUCCESS)
        job_change_comm(comm);
    if (should_begin() && PMPI_Comm_dup(MPI_COMM_WORLD, &comm) == MPI_SUCCESS) {
        lifecycle.begun = true;
        PMPI_Comm_get_parent(&parent);
        job_begin(comm, parent != MPI_COMM_NULL, lifecycle.has_threads);
    }
    lifecycle.has_world = true;
    own_session_close();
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
    return result;
}

#ifdef HAVE_MPI_Session_init
/* Ranks may open and close sessions independently, and any of them may open another later. So without MPI_Init the
 * tracer can be sure of meeting all ranks only where the program makes a communicator of them all, and where the
 * process ends. The job begins at the first of these, and ends at the second. */
#define NEXT(function) ((__typeof__(&P##function))entry_points_next[ENTRY_POINT_##function])

static pthread_mutex_t sessions_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    bool has_begun, have_all_come;
    int status;
} exiting;

static void begin_by_session(void)
{
    MPI_Comm comm;
    if (should_begin() && own_session_make_comm(&comm)) {
        lifecycle.begun = true;
        job_begin(comm, false, lifecycle.has_threads);
    }
}

static bool should_end(void)
{
    return exiting.has_begun && lifecycle.sessions == 0 && own_session_is_open();
}

/* A rank that fails may be what the others are waiting for. Unless they come soon, it leaves the tracer's session open,
 * so that the launcher ends the job. */
static void meet_at_exit(void)
{
    if (exiting.status == 0)
        begin_by_session();
    exiting.have_all_come = lifecycle.begun && job_await_all_ranks(exiting.status == 0);
}

/* `session` is that of the running MPI_Session_finalize, if there is one. */
static void end_by_session(int64_t session)
{
    run_unseen(meet_at_exit);
    if (exiting.have_all_come) {
        set_aside(FUNCTION_MPI_Session_finalize);
        end_job(&session, 1);
    }
    if (exiting.have_all_come || exiting.status == 0)
        run_unseen(own_session_close);
}

/* If a session is open at exit, another exit handler may still close it. */
static void before_leaving(int status, bool is_exec)
{
    if (!own_session_is_open() || (is_exec && lifecycle.sessions > 0))
        return;
    exiting.has_begun = true;
    exiting.status = status & 0xff;
    if (should_end())
        end_by_session(0);
}

int lifecycle_session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *opened)
{
    int result = NEXT(MPI_Session_init)(info, errhandler, opened);
    if (result != MPI_SUCCESS)
        return result;
    lifecycle.sessions++;
    pthread_mutex_lock(&sessions_lock);
    note_threading(MPI_THREAD_MULTIPLE);
    if (should_begin() && !lifecycle.has_world && !own_session_is_open()) {
        struct unseen unseen = begin_unseen();
        if (own_session_open(info))
            process_exit_call_first(before_leaving);
        end_unseen(unseen);
    }
    pthread_mutex_unlock(&sessions_lock);
    return result;
}

int lifecycle_session_finalize(MPI_Session *opened)
{
    int64_t session = opened != NULL && exiting.has_begun ? encode_session(*opened) : 0;
    int result = NEXT(MPI_Session_finalize)(opened);
    if (result == MPI_SUCCESS && --lifecycle.sessions == 0 && should_end())
        end_by_session(session);
    return result;
}

/* Each such communicator is checked, since the ranks' threads may make several at once, and finish in any order. */
static void meet_all_ranks(MPI_Comm comm)
{
    bool are_traced = all_ranks_are_traced(comm);
    pthread_mutex_lock(&sessions_lock);
    if (are_traced) {
        begin_by_session();
    } else if (should_begin()) {
        continue_without_mpi();
        own_session_close();
    }
    pthread_mutex_unlock(&sessions_lock);
}

int lifecycle_comm_from_group(MPI_Group group, const char *tag, MPI_Info info, MPI_Errhandler errhandler,
                              MPI_Comm *made)
{
    int result = NEXT(MPI_Comm_create_from_group)(group, tag, info, errhandler, made);
    if (result != MPI_SUCCESS || *made == MPI_COMM_NULL || !own_session_is_open())
        return result;
    struct unseen unseen = begin_unseen();
    if (own_session_has_size_of(*made))
        meet_all_ranks(*made);
    end_unseen(unseen);
    return result;
}
#endif
