#include "wrap/process/process_exit.h"

#include "base/raw_syscalls.h"
#include "wrap/core/call.h"
#include "wrap/core/private_io.h"
#include "wrap/core/private_stack.h"
#include "wrap/interpose/bypass_detection.h"
#include "wrap/posix/capture_stdio.h"
#include "wrap/posix/descriptor_checks.h"
#include "wrap/process/process_events.h"
#include "wrap/process/tree_trace.h"
#include "wrap/spool/sigterm_handler.h"

#include <stdlib.h>

enum destination { TO_TREE, TO_MPI, TO_TAIL, TO_NOWHERE };

static enum destination destination;

bool process_exit_is_in_tree(void)
{
    return destination == TO_TREE;
}

void process_exit_leave_to_mpi(void)
{
    destination = TO_MPI;
}

void process_exit_after_mpi(bool is_whole)
{
    destination = is_whole ? TO_TAIL : TO_NOWHERE;
}

void process_exit_enter_child(void)
{
    destination = TO_TREE;
}

static void (*_Atomic called_first)(int status, bool is_exec);

void process_exit_announce(int status, bool is_exec)
{
    if (called_first != NULL)
        called_first(status, is_exec);
}

static void announce_exit(int status, void *unused)
{
    (void)unused;
    process_exit_announce(status, false);
}

/* Exit handlers run in reverse order, so this one comes before those of libraries that have started already. */
void process_exit_call_first(void (*function)(int status, bool is_exec))
{
    called_first = function;
    (void)on_exit(announce_exit, NULL);
}

static void look_for_unseen(void *unused)
{
    (void)unused;
    bypass_check_process();
    check_all_descriptors();
}

static void deliver(void *goes_on)
{
    struct collected_streams collected = collect_streams();
    if (!*(bool *)goes_on)
        events_note_end();
    if (destination == TO_TAIL)
        tree_end_late(&collected);
    else if (destination == TO_TREE && tree_end(&collected))
        destination = TO_TAIL;
    if (!*(bool *)goes_on) {
        tree_announce_traces();
        tree_leave();
        return;
    }
    tree_continue();
    collected_free(&collected);
}

/* A rank that ends without MPI_Finalize leaves its journals for `rondo recover`. */
void process_exit_finish(bool may_go_on)
{
    if (!tracer_is_active() || tracer_is_in_child())
        return;
    int error = errno;
    capture_stdio_finish();
    struct thread *thread = this_thread;
    bool was_busy = thread != NULL && thread->busy;
    if (thread != NULL)
        SET_RELAXED(thread->busy, true);
    if (destination == TO_MPI && !may_go_on)
        sigterm_await_copy();
    if (destination != TO_MPI && threads_pause()) {
        struct causes causes = waits_causes();
        private_stack_run(look_for_unseen, NULL);
        private_io_run(deliver, &may_go_on);
        if (!may_go_on && destination == TO_TREE)
            waits_post(causes, (uint64_t)syscall(SYS_getppid));
        tracer.phase = may_go_on && !was_busy ? TRACER_RECORDING : TRACER_STOPPED;
    }
    if (thread != NULL)
        SET_RELEASED(thread->busy, was_busy);
    errno = error;
}

static void at_end(void)
{
    process_exit_finish(false);
}

/* The status is not known, so assume the worse case. */
static void at_quick_end(void)
{
    process_exit_announce(EXIT_FAILURE, false);
    at_end();
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    events_note_status(status);
    at_end();
}

/* Runtimes such as Fortran's flush their buffers in destructors. An exit handler added now runs after them all. */
__attribute__((destructor)) static void defer(void)
{
    if (tracer_is_active() && on_exit(at_exit, NULL) != 0)
        at_end();
}

void process_exit_init(void)
{
    (void)at_quick_exit(at_quick_end);
}
