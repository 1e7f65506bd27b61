/* Records the order between threads and processes, so that a replay can keep it. An *edge* says that another stream had
 * finished so many calls before a call of this one began. docs/format.md gives the encoding.
 *
 * The tracer cannot see mutexes and pipes. So a stream gets an edge to its parent, to streams that have ended, and to
 * calls that conflict with its own: on a file where one changes what the other sees, or in MPI. A process without
 * children, in which only one thread has calls to record, pays for none of this. */
#pragma once

#include "compress/calls_section.h"
#include "wrap/process/file_conflicts.h"
#include "wrap/process/wait_detection.h"

struct call;
struct open_file;
struct thread;

struct order_state {
    uint64_t stream_id;
    uint64_t parent;                        /* a mark; see file_conflicts.h */
    _Atomic uint64_t finished;              /* its number of calls, up to the last outermost one that returned */
    _Atomic uint64_t timed_calls, timed_at; /* the same up to the last call off the repeat path, and the ticks then */
    bool is_main, has_children;
    bool is_idle; /* it has had nothing to record, like the threads in which an MPI library polls its sockets */
    uint32_t generation, waits_in_vain;
    uint64_t ends;                   /* shared_state->ends at its last barrier edge */
    uint64_t known[EDGE_PREDICTORS]; /* marks that it has edges to */
    struct record_location locations[CONFLICT_CACHE];
};

/* What a new process needs from its parent. `stream_id` is 0 if the process must take one itself. */
struct order_parent {
    uint64_t mark, stream_id;
};

/* Call this in a thread that is about to start a process. */
struct order_parent order_for_child(bool reserve_number);
/* Call this in a process that joins a tree, before any thread is attached. */
void order_inherit(struct order_parent parent);
/* Call this after switching to a shared state of the process's own. The existing streams continue. */
void order_leave_tree(uint64_t logical_clock);
/* Call this in the child of a fork. */
void order_forget(void);
/* Returns a recent mark of the process's first thread, with its time in ticks, or zeros. */
struct cause order_first_cause(void);

/* Call these when a thread is attached, when it opens a stream, and when its stream has been collected. */
void order_attach_thread(struct thread *thread, bool is_main);
void order_open_stream(struct thread *thread);
void order_renew_stream(struct thread *thread);
/* Call this before an idle thread does anything that another may depend on. */
void order_activate_thread(struct thread *thread);
/* Notes that a stream has ended. Unless that is for good, another thread may continue the stream. */
void order_end(const struct thread *thread, bool is_for_good);

/* An MPI call may wait for calls that finish while it runs, so order_before() adds its edges. Any other call gets its
 * edges in order_after(). */
void order_before(struct call *call);
void order_after(struct call *call);
/* Call this after order_after(). If repeats of the call need only update their access record until
 * shared_state->order_changes increases, it returns 1 + that record's index. Otherwise it returns 0. */
uint32_t order_record_for_repeats(const struct call *call);
/* Adds the edges for a second file that the call reads, as a copy does. Call this before call_commit(). */
void order_read_from(struct call *call, const struct open_file *source);
