/* Records the order between threads and processes, so that a replay can keep it. Each stream is an *actor*, and an
 * *edge* says that another actor had finished so many calls before one of its own. docs/format.md has the encoding.
 *
 * Locks and pipes are out of sight. So an actor gets an edge to its parent, to actors that have ended, and to calls
 * that conflict with its own: on one file where either changes what the other sees, or in MPI. A process with one
 * thread and no children pays for none of this. */
#pragma once

#include "compress/calls_section.h"
#include "wrap/process/file_conflicts.h"
#include "wrap/process/wait_detection.h"

struct call;
struct open_file;
struct thread;

struct actor {
    uint64_t number;
    uint64_t parent;                        /* a mark */
    _Atomic uint64_t settled;               /* its calls, up to the last outermost one that has returned */
    _Atomic uint64_t timed_calls, timed_at; /* the same up to the last that was no echo, and the ticks then */
    bool is_main, has_children;
    uint32_t generation, waits_in_vain;
    uint64_t ends;                   /* the board's, at its last gate */
    uint64_t known[EDGE_PREDICTORS]; /* marks that it has edges to */
    struct acquaintance acquaintances[CONFLICT_CACHE];
};

/* What a new process needs of its parent. Its number is 0 if it is to take one itself. */
struct heritage {
    uint64_t parent, number;
};

/* For a thread that is about to start a process. */
struct heritage order_bequeath(bool reserve_number);
/* In a process that joins a board, before any thread is attached. */
void order_inherit(struct heritage heritage);
/* After a change to a board of the process's own. Keeps the actors that there are. */
void order_go_alone(uint64_t epoch);
/* In the child of a fork. */
void order_forget(void);
/* A recent mark of the process's first thread, with its ticks, or 0. */
struct cause order_first_cause(void);

/* A thread is attached, gets a stream, and has had its stream taken. */
void order_birth(struct thread *thread, bool is_main);
void order_open_stream(struct thread *thread);
void order_rebirth(struct thread *thread);
/* Unless it is for good, another thread may go on as the same actor. */
void order_end(const struct thread *thread, bool is_for_good);

/* An MPI call may wait for calls that finish while it runs, so its edges are taken before it. Any other's come after.
 */
void order_before(struct call *call);
void order_after(struct call *call);
/* After that: 1 + the entry in which like calls need only leave their marks until the board has news, or 0. */
uint32_t order_quiet_dealings(const struct call *call);
/* For a call that also reads another file than its own, before it is committed. */
void order_read_from(struct call *call, const struct open_file *source);
