/* What the threads and processes of one trace share. It is private memory until the first child starts, and from then
 * on a mapped file in the spool. Any process may be killed while it is changing it. */
#pragma once

#include "wrap/core/trace_output.h"
#include "wrap/core/unseen_notes.h"
#include "wrap/core/warnings.h"
#include "wrap/process/file_conflicts.h"
#include "wrap/process/wait_detection.h"

enum { BOARD_ACTORS = 1 << 18, BOARD_NAMES = 4096 };

struct board {                       /* NOLINT(clang-analyzer-optin.performance.Padding): there is one, of a megabyte */
    _Atomic long lock, writing;      /* pids; the second is held while the trace is written or extended */
    bool closed;                     /* the journals are being merged, so it is too late to hand one in */
    bool has_root_ended, has_failed; /* in order, and in writing the trace */
    uint64_t root_pid, root_birth;
    uint64_t rank;          /* of the root, if it is one */
    uint64_t ranks, length; /* of the trace, once it is written */
    uint64_t origin, start; /* of the job, on the monotonic clock and since 1970 */
    _Atomic uint64_t processes, threads, lost, skipped;
    struct faults faults;
    struct output output;
    bool is_beside;       /* another job's trace */
    bool is_output_taken; /* by an MPI job that one of its processes began, whether that ends or dies */
    char command[OUTPUT_COMMAND_ROOM];
    struct notes notes;

    _Atomic uint64_t epoch, ends; /* see stream_order.h */
    _Atomic uint32_t news;        /* grows after anything that may give an edge to a call that repeats its last */
    _Atomic uint64_t has_ended[BOARD_ACTORS / 64];
    struct conflicts conflicts;
    struct notices notices;
    _Atomic uint32_t arriving[BOARD_NAMES];  /* calls under way that make a file, by the last part of its path */
    _Atomic int32_t terminated[BOARD_NAMES]; /* pids that the job itself has sent SIGTERM */
    atomic_bool turns[BOARD_NAMES];          /* see shared_position.h */
};

extern struct board *_Atomic board;

/* Leaves the present board for an empty one of this process's own. False without memory. */
bool board_renew(void);
/* Moves the board into a new file, or takes the one in a file. */
bool board_share(const char *path, bool with_conflicts);
bool board_join(const char *path);

/* A lock whose holder has died or is stopped is taken over after a while. */
void board_lock(_Atomic long *lock);
/* For one that is held during long work. */
void board_lock_patiently(_Atomic long *lock);

static inline void board_unlock(_Atomic long *lock)
{
    *lock = 0;
}
