/* Keeps the recorded order between the job's threads and processes. Each stream publishes how many calls it has made,
 * and waits for other streams as its edges demand (see model/stream_order.h). The schedule is in shared memory, and
 * covers one rank of an MPI job or a whole process tree. */
#pragma once

#include "model/stream_order.h"
#include "replay/replay_state.h"

struct schedule;

struct stream_progress {
    _Alignas(64) _Atomic uint64_t calls; /* made so far; UINT64_MAX once the stream has finished */
    _Atomic uint64_t wanted;             /* the lowest value of `calls` that a thread is waiting for */
    _Atomic uint32_t futex;
    uint64_t stream_id, end_clock;
    /* The call counts that other streams' lags count from, in order, with the time at which each was reached. The last
     * one, `end`, is the stream's end. Only the stream's own thread moves `next`. */
    struct timed_point {
        uint64_t stream_id, calls;
        double time;
    } * points, *next, *end;
    _Atomic double all_ended_at; /* when this stream and all before it in `by_end` had ended, once that is known */
};

/* Covers the ranks from `first` to before `end`. Returns NULL if they have one stream, and so no order to keep. */
struct schedule *schedule_make(struct replay *replay, int first, int end);
/* Returns NULL for a stream that is not in the trace. */
struct stream_progress *schedule_find(struct schedule *schedule, uint64_t stream_id);

void schedule_wake(struct stream_progress *mark);

void schedule_note_times(struct stream_progress *mark, uint64_t calls, double time);

/* Publishes that a stream has made `calls` calls. If the thread is late, it records the time at which it should have
 * got there, so that streams that count from that time can catch up. */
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

/* Waits until an edge is met. Returns the time at which it was, or 0 if no wait was needed and the time is not known.
 * Fails the replay if another thread has failed, or on a deadlock. */
double schedule_await(struct replay *replay, struct edge edge);
/* Adds to the number of running threads, which deadlock detection uses. A process that only starts others is one. */
void schedule_add_threads(struct schedule *schedule, int count);
/* Returns whether this is the first failure, and so the one to report. */
bool schedule_fail(struct schedule *schedule);
bool schedule_has_failed(const struct schedule *schedule);

/* Returns zeroed memory that is shared with the processes that are forked from now on. */
void *replay_shared_memory(struct replay *replay, size_t count, size_t size);
