/* Tells a thread's waiting for other threads and processes from its computation, so that a replay waits for the same
 * things and not for the same time.
 *
 * A thread is blocked when it is neither on a processor nor in a call that sleeps. Processes and threads that end, and
 * calls that take long, leave a notice on the board. If such notices fall in a time when a thread was blocked, it
 * waited for them. Its next call then gets an edge with a lag to each cause, and one that says how much of its gap was
 * its own. A new thread or program starts with the causes of what started it, and a process without calls passes its
 * own on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct thread;

enum { WAIT_CAUSES = 4, WAIT_NOTICES = 512 };
/* Ticks. Shorter calls and gaps are not looked into. */
enum { WAIT_SHORTEST = 1 << 17 };

/* Since `time`, the thread has needed nothing but this mark (see file_conflicts.h), or with 0 the start of the job.
 * Times are ticks on a clock that all processes share. */
struct cause {
    uint64_t mark, time;
};

/* The first was the last to hold the thread up. */
struct causes {
    uint64_t count, time;
    struct cause items[WAIT_CAUSES];
};

/* Readers take no lock. A torn notice gives a wrong lag at worst, since any mark was true when it was written. */
struct notices {
    _Atomic uint64_t count;
    struct notice {
        _Atomic uint64_t number, time;
        _Atomic uint64_t length;   /* of a call */
        _Atomic uint64_t audience; /* of an end: the process that may be waiting for it */
        _Atomic uint64_t count, marks[WAIT_CAUSES], times[WAIT_CAUSES];
    } items[WAIT_NOTICES];
};

/* For the calling thread, as of now. */
struct causes waits_causes(void);
/* Returns the notice's number. The time since the causes were taken was the tracer's. `audience` is 0 for a program
 * that is given the number. */
uint64_t waits_post(struct causes causes, uint64_t audience);
/* None if the notice is gone. */
struct causes waits_read(uint64_t number);
/* In a new program, or the child of a fork, with its causes or none. The time since theirs was the tracer's. */
void waits_begin(struct causes causes);
/* The process has left the trace that its causes belong to. */
void waits_forget(void);
/* The calling thread has been in a call that sleeps since these ticks. */
void waits_note_sleep(uint64_t since);

/* Before a call of depth 0, and before and after the push of one that is recorded. Times are the process's ticks. */
void waits_before_call(const struct thread *thread);
void waits_add_edges(struct thread *thread, uint64_t start);
void waits_after_long_call(const struct thread *thread, uint64_t start, uint64_t end);
