/* Makes, joins and leaves a live spool of format/spool/spool_layout.h. All but live_expect() and live_forget() are for
 * errand_run().
 *
 * A process keeps no descriptor. Its lock on the head lasts as long as a mapping of that does, so it passes to a child
 * of fork, and goes when the process ends or starts another program. */
#pragma once

#include "format/spool/spool_layout.h"
#include "wrap/core/trace_output.h"

/* The file `head`. */
struct live_state {
    struct spool_head head;
    atomic_bool is_claimed; /* by the process that fills it in */
    /* For late_calls.h. */
    _Atomic long lock;
    _Atomic uint32_t ranks; /* that have not ended */
    _Atomic uint64_t late_files;
    bool is_announced;
    struct output output;
};

/* A zeroed one is none. */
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
    bool is_for_rank;    /* it is for a rank's children, which the node's saver looks after */
};

/* Whether RONDO_SPOOL is set to a place where journals can be mapped. If it is elsewhere, the copies go there. */
bool live_choice_is_local(void);
/* The processes of one job on one node get the same, and the first of them starts its saver. Returns an errno. */
int live_create(struct live_spool *live, const struct live_facts *facts);
bool live_join(struct live_spool *live, const char *path);
/* The last process removes the spool if it holds no calls. The state stays mapped. */
void live_leave(struct live_spool *live);
/* For a process that no longer belongs to it. */
void live_forget(struct live_spool *live);
/* For a job whose trace has gone elsewhere than planned. */
void live_rename_trace(const struct live_spool *live, const char *trace);
/* Keeps the spool for a process that is starting a program, until that joins or ends. */
void live_expect(const struct live_spool *live, long pid);
/* Creates a file that is to be mapped. Returns its descriptor, or -1. */
int live_create_file(const char *path, size_t size);
/* The blocks must exist before they are mapped: touching a hole on a full disk raises SIGBUS. */
bool live_allocate(int fd, size_t from, size_t to);
/* Has the saver copy it, as it is now, to where the last copy goes. */
void live_await_copy(const struct live_spool *live);
