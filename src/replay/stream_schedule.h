/* Keeps the order between the job's threads and processes: each says how far it has got, and waits for the others as
 * its edges demand. The schedule is shared memory. It covers one rank of an MPI job, or all of a process tree. */
#pragma once

#include "model/stream_order.h"
#include "replay/replay_state.h"

struct schedule;

struct stream_progress {
    _Alignas(64) _Atomic uint64_t calls; /* UINT64_MAX once it has finished */
    _Atomic uint64_t wanted;             /* the least that anyone is waiting for */
    _Atomic uint32_t futex;
    uint64_t stream_id, end_clock;
    /* The moments that lags count from, in order, and then that of its end. Only the actor moves `next`. */
    struct timed_point {
        uint64_t stream_id, calls;
        double time;
    } * points, *next, *end;
    _Atomic double all_ended_at; /* the last end among it and those that leave before it, once that is known */
};

/* For the ranks from `first` to before `end`. NULL if they have one stream, and so no order to keep. */
struct schedule *schedule_make(struct replay *replay, int first, int end);
/* NULL for an actor that is not in the trace. */
struct stream_progress *schedule_find(struct schedule *schedule, uint64_t stream_id);

void schedule_wake(struct stream_progress *mark);

void schedule_note_times(struct stream_progress *mark, uint64_t calls, double time);

/* The moments are those of a replay that is not late, so that those who count from them can make up for it. */
static inline void schedule_advance(struct stream_progress *mark, uint64_t calls, const struct pacer *pacer)
{
    if (UNLIKELY(calls >= mark->next->calls))
        schedule_note_times(mark, calls, now_seconds() + (pacer->owed < 0 ? pacer->owed : 0));
    atomic_store_explicit(&mark->calls, calls, memory_order_release);
    if (calls == UINT64_MAX)
        atomic_thread_fence(memory_order_seq_cst);
    if (UNLIKELY(calls >= atomic_load_explicit(&mark->wanted, memory_order_relaxed)))
        schedule_wake(mark);
}

/* Returns when the edge was met, or 0 if that is neither known nor just now. Fails the replay if another thread has, or
 * if all of them wait for each other. */
double schedule_await(struct replay *replay, struct edge edge);
/* Counts the threads that take part. A process that only starts others counts as one. */
void schedule_add_threads(struct schedule *schedule, int count);
/* Returns whether this is the first failure, and so the one to report. */
bool schedule_fail(struct schedule *schedule);
bool schedule_has_failed(const struct schedule *schedule);

/* Zeroed, and shared with the processes that are forked from now on. */
void *replay_shared_memory(struct replay *replay, size_t count, size_t size);
