#include "wrap/core/thread.h"

#include "base/raw_syscalls.h"
#include "wrap/core/call.h"
#include "wrap/core/private_stack.h"
#include "wrap/core/tracer.h"
#include "wrap/interpose/bypass_detection.h"
#include "wrap/process/process_tree.h"
#include "wrap/process/tree_trace.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <sys/utsname.h>

enum { THREADS_BEFORE_REUSE = 64 };

__thread struct thread *this_thread;

static struct thread *_Atomic threads;
static struct thread *_Atomic last_reused;
static atomic_int spare_count;
static atomic_uint thread_count, stream_count;
static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

/* The C library runs the destructors of thread-specific keys in up to four rounds. Waiting until the third keeps the
 * calls of other destructors in the thread's own stream. Sanitizers use the last round. */
static void detach(void *state)
{
    struct thread *thread = state;
    if (thread != this_thread)
        return;
    if (++thread->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1 && pthread_setspecific(exit_key, thread) == 0)
        return;
    if (thread_begin_work(thread)) {
        while (thread->depth > 0 && thread->repeating == NULL)
            call_abandon(thread);
        thread_close_journal(thread);
        bypass_check_thread();
        waits_post(waits_causes(), (uint64_t)tracer.pid);
    }
    order_end(thread, false);
    this_thread = NULL;
    thread->depth = thread->destructor_rounds = 0;
    thread->repeating = NULL;
    SET_RELEASED(thread->busy, false);
    thread->taken = false;
    spare_count++;
}

static void create_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, detach) == 0;
}

void threads_init(void)
{
    pthread_once(&exit_key_once, create_exit_key);
}

static struct thread *add_thread(void)
{
    struct thread *thread = (void *)blob_make(sizeof *thread).data;
    if (thread == NULL)
        return NULL;
    /* A child that was made without running the fork handlers must not write to its parent's journal. */
    syscall(SYS_madvise, thread, sizeof *thread, MADV_WIPEONFORK);
    thread->taken = true;
    thread->next = threads;
    while (!atomic_compare_exchange_weak(&threads, &thread->next, thread))
        continue;
    thread_count++;
    return thread;
}

/* Returns the state of a thread that has ended, or NULL if all are in use. Each search continues from the last. */
static struct thread *take_spare_thread(void)
{
    struct thread *thread = last_reused;
    for (unsigned left = thread_count; left > 0 && spare_count > 0; left--, thread = thread->next) {
        thread = thread != NULL ? thread : threads;
        if (!thread->taken && !atomic_exchange(&thread->taken, true)) {
            spare_count--;
            last_reused = thread;
            return thread;
        }
    }
    return NULL;
}

struct thread *thread_attach(void)
{
    bool is_main = syscall(SYS_gettid) == tracer.pid;
    struct thread *thread = thread_count < THREADS_BEFORE_REUSE || is_main ? NULL : take_spare_thread();
    if (thread == NULL && (thread = add_thread()) == NULL)
        return NULL;
    SET_RELAXED(thread->busy, true);
    this_thread = thread;
    order_attach_thread(thread, is_main);
    threads_init();
    if (has_exit_key)
        pthread_setspecific(exit_key, thread);
    SET_RELEASED(thread->busy, false);
    return thread;
}

struct thread *thread_for_handlers(struct thread *thread)
{
    if (thread->for_handlers == NULL && (thread->for_handlers = add_thread()) != NULL)
        order_attach_thread(thread->for_handlers, false);
    return thread->for_handlers;
}

bool thread_open_stream(struct stream *stream, uint64_t number)
{
    struct utsname machine = {0};
    if (!stream_open(stream))
        return false;
    _Static_assert(sizeof(struct stream_state) + sizeof(struct journal_label) < JOURNAL_HEAD_BYTES / 2,
                   "a new arena holds both without growing");
    arena_header(&stream->arena)->label = arena_ref(&stream->arena, ARENA_NEW(&stream->arena, struct journal_label, 1));
    (void)gethostname(machine.nodename, sizeof machine.nodename - 1);
    stream->state->host = stream_add_name(stream, machine.nodename);
    stream->state->thread = number;
    stream->state->timed = tracer.clock != CLOCK_OFF;
    stream->state->exact = tracer.is_exact;
    stream->state->unmeasured = tracer.unmeasured;
    stream->state->long_gap = tracer.clock == CLOCK_CYCLES ? STREAM_LONG_GAP : STREAM_LONG_GAP / 2;
    return true;
}

static void open_stream(void *data)
{
    struct thread *thread = data;
    if (thread->number == 0 && !thread->order.is_main)
        thread->number = tree_next_thread();
    if (!thread_open_stream(&thread->stream, thread->number))
        return;
    thread->stream.state->idle = thread->idle;
    thread->label = journal_label(&thread->stream.arena);
    thread->label->skipped = thread->skipped;
    stream_count++;
    order_open_stream(thread);
    journal_file_attach(&thread->journal, &thread->stream);
    tree_note_stream();
}

bool thread_has_stream(struct thread *thread)
{
    if (thread->stream.state == NULL)
        private_stack_run(open_stream, thread);
    else
        journal_file_attach(&thread->journal, &thread->stream);
    return thread->stream.state != NULL;
}

/* Most pages of the caches were never touched, so whole pages are returned to the kernel and not written to. */
void thread_clear_caches(struct thread *thread)
{
    char *start = (char *)thread->tokens, *end = (char *)&thread->sites;
    uintptr_t page = (uintptr_t)getpagesize();
    char *first = start + (-(uintptr_t)start & (page - 1)), *last = end - ((uintptr_t)end & (page - 1));
    if (first >= last || syscall(SYS_madvise, first, last - first, MADV_DONTNEED) != 0)
        first = last = end;
    site_forget_stacks(&thread->sites);
    thread->calls[0].is_known = false;
    memset(start, 0, (size_t)(first - start));
    memset(last, 0, (size_t)(end - last));
}

void thread_close_journal(const struct thread *thread)
{
    if (thread->label != NULL)
        thread->label->closed_at = thread->stream.state->order.calls + 1;
}

/* The journal is updated only if the thread is busy, since otherwise another thread may be collecting its stream. */
void thread_lose_call(const struct thread *thread)
{
    tracer.lost++;
    if (thread != NULL && thread->busy && thread->label != NULL)
        thread->label->lost++;
}

bool threads_have_recorded(void)
{
    return stream_count > 0;
}

uint64_t threads_highest_number(void)
{
    uint64_t highest = 0;
    for (const struct thread *thread = threads; thread != NULL; thread = thread->next)
        highest = larger(highest, thread->number);
    return highest;
}

void *thread_scratch(struct thread *thread, size_t size)
{
    if (size <= thread->scratch.size && thread->scratch.data != NULL)
        return thread->scratch.data;
    blob_free(thread->scratch);
    thread->scratch = blob_make(2 * size + 4096);
    return thread->scratch.data;
}

bool thread_wait_to_work(struct thread *thread)
{
    do {
        SET_RELEASED(thread->busy, false);
        while (tracer.phase == TRACER_PAUSED && !tracer_is_in_child())
            syscall(SYS_sched_yield);
        if (!tracer_is_recording())
            return false;
        SET_RELAXED(thread->busy, true);
        IN_ORDER();
    } while (!tracer_is_recording());
    return true;
}

bool threads_pause(void)
{
    enum { PATIENCE_MILLISECONDS = 5000 };
    enum tracer_phase phase = TRACER_RECORDING;
    for (int waited = 0; !atomic_compare_exchange_strong(&tracer.phase, &phase, TRACER_PAUSED); waited++) {
        if (phase != TRACER_PAUSED || waited == PATIENCE_MILLISECONDS)
            return false;
        raw_usleep(1000);
        phase = TRACER_RECORDING;
    }
    tracer_end_repeats();
    /* For speed, threads set `busy` and read the phase with no fence between. membarrier() makes up for that. */
    bool others = false;
    for (struct thread *thread = threads; thread != NULL; thread = thread->next)
        others |= thread != this_thread && thread->taken;
    if (others && (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) != 0 ||
                   syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0))
        raw_usleep(1000);
    for (struct thread *thread = threads; thread != NULL; thread = thread->next)
        for (int waited = 0; thread != this_thread && thread->busy && waited < PATIENCE_MILLISECONDS; waited++)
            raw_usleep(1000);
    atomic_thread_fence(memory_order_acquire);
    return true;
}

void threads_resume(void)
{
    tracer.phase = TRACER_RECORDING;
}

struct thread *threads_all(void)
{
    return threads;
}

void threads_forget(void)
{
    threads = last_reused = this_thread = NULL;
    spare_count = 0;
    thread_count = stream_count = 0;
}
