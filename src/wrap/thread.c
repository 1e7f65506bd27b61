#include "wrap/thread.h"

#include "wrap/system.h"
#include "wrap/tracer.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/mman.h>

__thread struct thread *this_thread;

static struct thread *_Atomic threads;
static atomic_uint stream_count;
static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

static void *map_private(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static void detach(void *state)
{
    struct thread *thread = state;
    this_thread = NULL;
    thread->depth = 0;
    thread->busy = false;
    thread->taken = false;
}

static void create_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, detach) == 0;
}

struct thread *thread_attach(void)
{
    struct thread *thread = threads;
    while (thread != NULL && atomic_exchange(&thread->taken, true))
        thread = thread->next;
    if (thread == NULL) {
        thread = map_private(sizeof *thread);
        if (thread == NULL)
            return NULL;
        thread->taken = true;
        thread->next = threads;
        while (!atomic_compare_exchange_weak(&threads, &thread->next, thread))
            continue;
    }
    this_thread = thread;
    thread->busy = true;
    pthread_once(&exit_key_once, create_exit_key);
    if (has_exit_key)
        pthread_setspecific(exit_key, thread);
    thread->busy = false;
    return thread;
}

bool thread_has_stream(struct thread *thread)
{
    if (thread->stream.state == NULL) {
        if (!stream_open(&thread->stream))
            return false;
        thread->stream.state->thread = stream_count++;
        thread->stream.state->timed = tracer.clock != CLOCK_OFF;
    }
    spool_attach(&thread->spool, &thread->stream);
    return true;
}

bool threads_have_recorded(void)
{
    return stream_count > 0;
}

void *thread_scratch(struct thread *thread, size_t size)
{
    if (size <= thread->scratch_size && thread->scratch != NULL)
        return thread->scratch;
    if (thread->scratch != NULL)
        munmap(thread->scratch, thread->scratch_size);
    thread->scratch_size = 2 * size + 4096;
    thread->scratch = map_private(thread->scratch_size);
    return thread->scratch;
}

struct thread *threads_stop(void)
{
    enum { PATIENCE_MILLISECONDS = 5000 };
    tracer.phase = TRACER_STOPPED;
    /* Threads set `busy` and read the phase with no fence between, to keep that off every call. This stands in. */
    bool others = false;
    for (struct thread *thread = threads; thread != NULL; thread = thread->next)
        others |= thread != this_thread && thread->taken;
    if (others && (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) != 0 ||
                   syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0))
        usleep(1000);
    for (struct thread *thread = threads; thread != NULL; thread = thread->next)
        for (int waited = 0; thread != this_thread && thread->busy && waited < PATIENCE_MILLISECONDS; waited++)
            usleep(1000);
    atomic_thread_fence(memory_order_acquire);
    return threads;
}
