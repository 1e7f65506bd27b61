/* Creates, joins and leaves a *live spool*, the directory on a node that holds the journals of a running job (see
 * format/spool/spool_layout.h). Run all but live_expect() and live_forget() through private_io_run().
 *
 * Each member holds a shared lock on the file `head`, but keeps no file descriptor. The lock lasts as long as a mapping
 * of that file does. So it passes to a child of fork, and is released when the process ends or runs exec. */
#pragma once

#include "format/spool/spool_layout.h"
#include "wrap/core/trace_output.h"

/* The contents of the file `head`. */
struct live_state {
    struct spool_head head;
    atomic_bool is_claimed; /* by the process that fills it in */
    /* For late_calls.h. */
    _Atomic long lock;
    _Atomic uint32_t ranks; /* the node's ranks that have not ended */
    _Atomic uint64_t late_files;
    bool is_announced;
    struct output output;
};

/* `membership` is the mapping that holds the lock. It is NULL if the process is in no spool. */
struct live_spool {
    struct live_state *state;
    void *_Atomic membership;
    char path[SPOOL_PATH_ROOM];
};

struct live_facts {
    uint64_t run, ranks, start;
    bool has_threads, is_beside;
    bool is_first; /* rank 0, which gives the warnings */
    const char *trace, *command;
    bool may_use_choice; /* what live_choice_is_local() gave, here or on rank 0 */
    bool is_for_rank;    /* the spool is for a rank's children, and the node's saver copies it */
    struct lineage lineage;
};

/* Returns whether RONDO_SPOOL names a place where journals can be mapped. Any other place only receives the copies. */
bool live_choice_is_local(void);
/* All processes of a job on one node get the same spool, and the first of them starts its saver. Returns an errno. */
int live_create(struct live_spool *live, const struct live_facts *facts);
bool live_join(struct live_spool *live, const char *path);
/* The last process removes the spool if it holds no calls. The state stays mapped. */
void live_leave(struct live_spool *live);
/* Drops this process's lock, and does nothing else. */
void live_forget(struct live_spool *live);
/* Call this if the job's trace has gone to another path than was planned. */
void live_rename_trace(const struct live_spool *live, const char *trace);
/* Keeps the spool for a process that is starting a program, until that joins or ends. */
void live_expect(const struct live_spool *live, long pid);
/* Creates a file that is to be mapped. Returns its descriptor, or -1. */
int live_create_file(const char *path, size_t size);
/* The blocks must exist before they are mapped: touching a hole on a full disk raises SIGBUS. */
bool live_allocate(int fd, size_t from, size_t to);
/* Asks the saver to copy the spool to its final place now, and waits for that. */
void live_await_copy(const struct live_spool *live);
