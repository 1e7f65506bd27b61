/* The state that the threads and processes of one trace share. It is private memory until the first child starts, and
 * from then on a mapped file in the spool. Any process may be killed while it is changing this state. */
#pragma once

#include "wrap/core/trace_output.h"
#include "wrap/core/unseen_notes.h"
#include "wrap/core/warnings.h"
#include "wrap/process/file_conflicts.h"
#include "wrap/process/wait_detection.h"

enum { SHARED_STREAMS = 1 << 18, SHARED_BUCKETS = 4096 };

struct shared_state {                /* NOLINT(clang-analyzer-optin.performance.Padding): there is one, of a megabyte */
    _Atomic long lock, writing;      /* locks, which hold pids; `writing` covers writing or extending the trace */
    bool closed;                     /* the journals are being merged, so it is too late to hand one in */
    bool has_root_ended, has_failed; /* the root ended normally; writing the trace failed */
    uint64_t root_pid, root_birth;
    uint64_t rank;          /* the root's rank, if it is an MPI process */
    uint64_t ranks, length; /* of the trace, once it is written */
    uint64_t origin, start; /* the job's start, on the monotonic clock and since 1970 */
    _Atomic uint64_t processes, threads, lost, skipped;
    struct faults faults;
    struct output output;
    bool is_beside;       /* the trace goes beside another job's */
    bool is_output_taken; /* an MPI job that one of the tree's processes began has the trace's path */
    char command[OUTPUT_COMMAND_ROOM];
    char program[NAME_MAX + 1];
    struct lineage lineage;
    uint64_t log_in_trace; /* how many bytes of the process log the trace covers */
    struct notes notes;

    _Atomic uint64_t logical_clock, ends; /* the logical clock, and a count of streams that ended */
    _Atomic uint32_t order_changes;       /* increases whenever a call on the repeat path may need an edge */
    _Atomic uint64_t has_ended[SHARED_STREAMS / 64];
    struct conflicts conflicts;
    struct notices notices;
    _Atomic uint32_t creating[SHARED_BUCKETS];  /* counts the running calls that create a file, by a hash of its name */
    _Atomic int32_t terminated[SHARED_BUCKETS]; /* pids that the job itself has sent SIGTERM */
    atomic_bool position_locks[SHARED_BUCKETS]; /* see file_position_lock.h */
};

extern struct shared_state *_Atomic shared_state;

/* Switches to a new, empty state that belongs to this process alone. Returns false if memory ran out. */
bool shared_state_renew(void);
/* The first moves the state into a new file. The second switches to the state that is in a file. */
bool shared_state_share(const char *path, bool with_conflicts);
bool shared_state_join(const char *path);

/* Takes a lock between processes. If its holder has died, or keeps it for two seconds, this continues anyway. */
void shared_state_lock(_Atomic long *lock);
/* The same for a lock that is held during long work. This waits for up to two minutes. */
void shared_state_lock_patiently(_Atomic long *lock);

static inline void shared_state_unlock(_Atomic long *lock)
{
    *lock = 0;
}
