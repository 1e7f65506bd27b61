/* Tells a thread's waiting for other threads and processes from its computation, so that a replay waits for the same
 * events and not for the same time.
 *
 * A thread is blocked when it is neither on a processor nor in a call that sleeps. A process or thread that ends, and a
 * call that takes long, leaves a *notice* in the shared state. If a notice falls in a time when a thread was blocked,
 * it is a *cause* of that wait. The thread's next call gets an edge with a lag to each cause, and another edge that
 * says how much of its gap was computation. A new thread or program starts with the causes of its creator, and a
 * process without calls passes its causes on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct thread;

enum { WAIT_CAUSES = 4, WAIT_NOTICES = 512 };
/* Calls and gaps that are shorter than this many ticks are not examined. */
enum { WAIT_SHORTEST = 1 << 17 };

/* Since `time`, the thread has depended only on this mark (see file_conflicts.h). A mark of 0 is the start of the job.
 * Times are ticks on a clock that all processes share. */
struct cause {
    uint64_t mark, time;
};

/* The first item is the cause that held the thread up last. */
struct causes {
    uint64_t count, time;
    struct cause items[WAIT_CAUSES];
};

/* Readers take no lock. A torn notice gives a wrong lag at worst, since any mark was true when it was written. */
struct notices {
    _Atomic uint64_t count;
    struct notice {
        _Atomic uint64_t number, time;
        _Atomic uint64_t length;   /* for a long call: its duration */
        _Atomic uint64_t audience; /* for an end: the process that may be waiting for it */
        _Atomic uint64_t count, marks[WAIT_CAUSES], times[WAIT_CAUSES];
    } items[WAIT_NOTICES];
};

/* Returns the calling thread's causes as of now. */
struct causes waits_causes(void);
/* Posts a notice and returns its number. The time since the causes were taken counts as the tracer's. `audience` is 0
 * if the number is passed to a new program instead. */
uint64_t waits_post(struct causes causes, uint64_t audience);
/* Returns the causes in a notice, or none if the notice has been overwritten. */
struct causes waits_read(uint64_t number);
/* Call this in a new program or the child of a fork. The time since the causes were taken counts as the tracer's. */
void waits_begin(struct causes causes);
/* Call this when the process has left the trace that its causes belong to. */
void waits_forget(void);
/* Notes that the calling thread has been in a call that sleeps, since this time in ticks. */
void waits_note_sleep(uint64_t since);

/* These run before a call of depth 0, before a recorded call is pushed, and after it. Times are the process's ticks. */
void waits_before_call(const struct thread *thread);
void waits_add_edges(struct thread *thread, uint64_t start);
void waits_after_long_call(const struct thread *thread, uint64_t start, uint64_t end);
