/* Keeps the order between the job's threads and processes: each says how far it has got, and waits for the others as
 * its edges demand. The schedule is shared memory. It covers one rank of an MPI job, or all of a process tree. */
#ifndef RONDO_REPLAY_SCHEDULE_H
#define RONDO_REPLAY_SCHEDULE_H

#include "format/order.h"
#include "replay/replay.h"

struct schedule;

struct progress_mark {
    _Alignas(64) _Atomic uint64_t calls; /* UINT64_MAX once it has finished */
    _Atomic uint64_t wanted;             /* the least that anyone is waiting for */
    _Atomic uint32_t bell;
    uint64_t actor, last_epoch;
};

/* For the ranks from `first` to before `end`. NULL if they have one stream, and so no order to keep. */
struct schedule *schedule_make(struct replay *replay, int first, int end);
/* NULL for an actor that is not in the trace. */
struct progress_mark *schedule_find(struct schedule *schedule, uint64_t actor);

void schedule_ring(struct progress_mark *mark);

static inline void schedule_advance(struct progress_mark *mark, uint64_t calls)
{
    atomic_store_explicit(&mark->calls, calls, memory_order_release);
    if (UNLIKELY(calls >= atomic_load_explicit(&mark->wanted, memory_order_relaxed)))
        schedule_ring(mark);
}

/* Returns the seconds that it waited. Fails the replay if another thread has, or if all of them wait for each other. */
double schedule_await(struct replay *replay, struct edge edge);
/* Counts the threads that take part. A process that only starts others counts as one. */
void schedule_add_threads(struct schedule *schedule, int count);
/* Returns whether this is the first failure, and so the one to report. */
bool schedule_fail(struct schedule *schedule);
bool schedule_has_failed(const struct schedule *schedule);

/* Zeroed, and shared with the processes that are forked from now on. */
void *replay_shared_memory(struct replay *replay, size_t count, size_t size);

#endif
