#include "wrap/finish.h"

#include "wrap/call.h"
#include "wrap/capture_stdio.h"
#include "wrap/errand.h"
#include "wrap/system.h"
#include "wrap/tree.h"

#include <stdlib.h>

enum destination { TO_TREE, TO_MPI, TO_TAIL, TO_NOWHERE };

static struct {
    enum destination destination;
    atomic_bool is_announced;
    struct output output;
    uint64_t rank;
    struct job_clock clock;
} finish;

bool finish_is_in_tree(void)
{
    return finish.destination == TO_TREE;
}

void finish_leave_to_mpi(void)
{
    finish.destination = TO_MPI;
}

void finish_enter_child(void)
{
    finish.destination = TO_TREE;
}

static void announce_tail(void *unused)
{
    (void)unused;
    if (!atomic_exchange(&finish.is_announced, true))
        output_append(&finish.output, file_encode_notice());
}

void finish_expect_tail(const struct output *output, uint64_t rank, struct job_clock clock)
{
    if (output != NULL)
        finish.output = *output;
    finish.rank = rank;
    finish.clock = clock;
    finish.is_announced = false;
    finish.destination = output != NULL ? TO_TAIL : TO_NOWHERE;
}

/* So that a trace is known to be incomplete if the process dies before it appends the calls. */
void finish_note_stream(void)
{
    if (finish.destination == TO_TAIL)
        errand_run(announce_tail, NULL);
}

/* A rank on another node may not see the trace. */
static bool write_tail_beside(struct harvest *harvest)
{
    static char command[OUTPUT_COMMAND_ROOM];
    struct output *output = &finish.output;
    uint64_t length = clock_nanoseconds(CLOCK_MONOTONIC) - tracer.origin_nanoseconds;
    output_read_command(command);
    output_go_beside(output, output->path);
    struct job job = {1, true, clock_nanoseconds(CLOCK_REALTIME) - length, length, command, .is_tree = true};
    struct bundle streams = harvest_export(harvest, 0, (struct job_clock){0, (double)length, 1});
    finish.rank = 0;
    return output_write(output, job, streams, harvest->has_gaps);
}

static void write_tail(struct harvest *harvest)
{
    if (harvest->count == 0 && harvest->lost == 0 && !finish.is_announced)
        return;
    announce_tail(NULL);
    struct bundle streams = harvest_export(harvest, finish.rank, finish.clock);
    bool is_written =
        output_append(&finish.output, streams.data == NULL ? NO_BUNDLE : file_encode_tail(finish.rank, streams)) ||
        write_tail_beside(harvest);
    bundle_free(streams);
    if (is_written && !harvest->has_gaps)
        harvest_remove_journals(harvest);
    spool_tidy();
    finish.is_announced = false;
}

static void deliver(void *goes_on)
{
    bool may_go_on = *(bool *)goes_on;
    struct harvest harvest = harvest_take();
    const struct output *output = NULL;
    if (finish.destination == TO_TAIL)
        write_tail(&harvest);
    else if (finish.destination == TO_TREE)
        output = tree_end(&harvest);
    if (may_go_on && output != NULL)
        finish_expect_tail(
            output, 0,
            (struct job_clock){0, (double)(clock_nanoseconds(CLOCK_MONOTONIC) - tracer.origin_nanoseconds), 1});
    else if (may_go_on && finish.destination == TO_TREE)
        tree_go_on();
    if (may_go_on)
        harvest_free(&harvest);
}

/* A rank that ends without MPI_Finalize leaves its journals. */
void finish_process(bool may_go_on)
{
    if (!tracer_is_active() || tracer_is_in_child())
        return;
    int error = errno;
    capture_stdio_finish();
    struct thread *thread = this_thread;
    bool was_busy = thread != NULL && thread->busy;
    if (thread != NULL)
        SET_RELAXED(thread->busy, true);
    if (finish.destination != TO_MPI && threads_pause()) {
        struct causes causes = waits_causes();
        errand_run(deliver, &may_go_on);
        if (!may_go_on && finish.destination == TO_TREE)
            waits_post(causes, (uint64_t)syscall(SYS_getppid));
        tracer.phase = may_go_on && !was_busy ? TRACER_RECORDING : TRACER_STOPPED;
    }
    if (thread != NULL)
        SET_RELEASED(thread->busy, was_busy);
    errno = error;
}

static void at_end(void)
{
    finish_process(false);
}

static void at_exit(void *unused)
{
    (void)unused;
    at_end();
}

int __cxa_atexit(void (*function)(void *), void *argument, void *module); /* NOLINT: the C library's own */

/* Libraries such as Fortran's write their last buffers in destructors. A handler that is added now runs after all. */
__attribute__((destructor)) static void defer(void)
{
    if (tracer_is_active() && __cxa_atexit(at_exit, NULL, NULL) != 0)
        at_end();
}

void finish_arrange(void)
{
    (void)at_quick_exit(at_end);
}
