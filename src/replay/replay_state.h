/* One rank's replay. A fault that makes going on pointless jumps out through replay_fail(). */
#pragma once

#include "analyze/plugin/live_plugins.h"
#include "base/bytes.h"
#include "base/hash_table.h"
#include "format/constants.h"
#include "format/layers.h"
#include "format/mpi_optional_names.h"
#include "model/stream_order.h"
#include "replay/delay_pacer.h"
#include "rondo/trace.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>

/* Recorded paths that start with `old` go under `real`. The first root is --dir, whose `old` is empty. */
struct root {
    const char *old, *given;
    const char *real; /* with links resolved; it need not exist yet */
};

struct options {
    const char *trace, *record;
    struct root *roots;
    size_t root_count;
    bool help, delay, spin, force, json, dry_run, posix_only, io_only, progress;
    double speed;
    uint64_t seed;
    struct plugin_order plugins;
};

#define AS_OBJECT_KIND(kind, list, type, prefix) OBJECT_##kind,
enum object_kind { MPI_HANDLE_KINDS(AS_OBJECT_KIND) OBJECT_KINDS };

/* Data that is only delivered may go where the same thread takes its data to send from. */
enum buffer_use { BUFFER_SENT, BUFFER_RECEIVED, BUFFER_SCATTERED, BUFFER_USES, BUFFER_DELIVERED };
enum { ALL_THREADS = -1 };
enum { POOL_CLASSES = 29 }; /* by log2 of the size */

struct memory_block {
    char *data;
    size_t size;
};

struct type_bounds {
    uint64_t bindings; /* 1 + the process's when these were asked for, or 0 */
    MPI_Datatype datatype;
    double extent, true_bound, true_extent, size;
    bool is_small; /* its items go upwards, and any count of them can be reckoned in these */
    int64_t low, high, step, bytes;
};

/* What the job does with a path. Ranks have no common clock, so "first" is by each rank's own calls. */
enum path_flag {
    PATH_CREATED = 1,
    PATH_WRITTEN = 2,
    PATH_REMOVED = 4,
    PATH_FOUND_FIRST = 8,   /* a rank found it there before doing anything else with it */
    PATH_MISSED_FIRST = 16, /* or saw that it was not there */
    PATH_REPLACED = 32,     /* a rank that found it first created it later */
    PATH_MANY_WRITERS = 64,
    PATH_WRITTEN_HERE = 128, /* by this rank; not shared */
    PATH_DIRECTORY = 256,
    PATH_ENTRIES_CHANGE = 512,     /* the job adds to the directory, or removes from it */
    PATH_INHERITED = 1024,         /* a process of a tree uses it without having opened it */
    PATH_APPENDED_AT_START = 2048, /* a thread's first append went to offset 0 */
    PATH_WRITTEN_BLIND = 4096,     /* a thread wrote it before it had seen any data there */
    PATH_SEEN_EMPTY = 8192,        /* a thread saw a size of 0 before it changed it */
    PATH_EMPTIED = 16384,          /* one that did not may have emptied it */
};

struct pooled_buffer;
struct schedule;
struct transfer;
struct lookahead;

/* The requests of the current call. */
struct gathered {
    int64_t *slots;
    MPI_Request *handles;
    int64_t count;
    size_t room;
};

/* The descriptors of one of the job's processes. A rank's children replay as threads of the rank, with their own. */
struct open_files {
    struct vector descriptors; /* by slot */
    size_t threads_left;
};

/* What the threads of a rank share. A thread holds the lock except while it waits or is in a reissued call. */
struct process {
    struct arena arena;
    struct vector objects[OBJECT_KINDS], requests; /* by slot */
    struct open_files files;
    struct transfer *transfers; /* oldest first */
    size_t transfer_count;
    _Atomic unsigned long aio_context; /* the kernel's, for what the job did through libaio */
    _Atomic int64_t submitted;         /* to that, and not yet waited for */
    struct table path_flags;           /* by hash of the mapped path */
    struct table first_changes;        /* by the same; see file_survey.h */
    struct table entries_made;         /* by the same, of a directory */
    struct table listings;
    struct vector links_made;
    struct table links;
    bool follows_links;
    double began;        /* when it was started, had MPI_Init taken no time */
    double init_seconds; /* that starting MPI took */
    bool threaded;
    pthread_mutex_t lock;
    pthread_cond_t changed; /* an object or a request */
    int waiting;            /* threads, for that */

    struct vector windows, file_comms;  /* by slot */
    uint64_t bindings;                  /* of datatypes so far */
    struct table errors;                /* the job's own classes and codes */
    struct table cross_thread_outcomes; /* the outcomes of receives that another thread completed, by turn and slot */
    bool has_cross_thread_outcomes;
    uint64_t largest_attachment; /* to a dynamic window; 0 until it is needed */
    struct pooled_buffer *free_buffers[POOL_CLASSES + 1], *attached_buffer;
    struct memory_block shared_huge;
    MPI_Comm self; /* the engine's own, once `has_self` */
    bool has_self;
    rondo_cursor *first_cursor;                 /* that all others are opened beside */
    rondo_cursor *spare_cursor;                 /* whose memory can serve again */
    const struct function_plan *function_plans; /* by function */
    struct replay_plugins *plugins;             /* NULL without plugins */
};

/* One thread's. */
struct replay {
    struct process *process;
    struct open_files *files;
    struct options options;
    const rondo_trace *trace;
    int rank, thread; /* the thread may be ALL_THREADS */
    bool has_mpi;     /* the job did */
    bool is_alone;    /* the job was one thread */
    bool cancels;     /* the job does */
    MPI_Comm comm;    /* the engine's own */
    struct schedule *schedule;
    struct pacer pacer;
    void (*while_waiting)(struct replay *replay);
    struct arena *arena;     /* the process's */
    struct arena call_arena; /* reset for each call */

    const rondo_call *call;
    uint64_t position; /* of the call among this thread's */
    bool concurrent;   /* several of the rank's threads call MPI */
    bool has_copied;   /* the last call was a copy between two files, and was made as one */
    bool unseen;       /* reissue it through PMPI, since it only keeps the order */
    bool differs;      /* from the recorded one in a result */
    int64_t moved;     /* bytes */

    bool left_out;               /* it was not reissued after all; the engine clears this */
    bool lacks_object;           /* it needs one that is absent */
    bool in_callback;            /* it was made by a callback of the job's */
    bool lends;                  /* what it receives outlasts it, so the buffers are loans */
    struct pooled_buffer *loans; /* returned when it ends, unless something takes them over */

    struct gathered gathered;
    MPI_Request dummy_request; /* never completes */
    bool has_dummy_request;
    struct lookahead *lookahead;
    struct memory_block buffers[BUFFER_USES];
    size_t filled;          /* bytes of noise in the one to send from */
    struct table scattered; /* the layouts that have noise in the one for sparse datatypes */
    size_t scattered_bytes;
    bool is_sparse;                          /* the latest buffer is for such a type */
    bool has_large_types, needs_plain_types; /* the job made some, and the current call is on a file */
    struct type_bounds bounds;               /* of the last datatype, until a handle is made */

    bool directories_change; /* the job may rename or remove one */
    char checked[PATH_MAX];  /* a directory that is known to lie within its root */
};

struct replayer {
    const char *name, *descriptor;
    void (*reissue)(struct replay *replay, const rondo_arg *args); /* NULL if the function is not replayed */
};

/* Generated. Ends with a NULL name. */
extern const struct replayer REPLAYERS[];

#define REPLAY_TRY(replay, jump) ((replay)->call_arena.escape = &(jump), ARENA_TRY((replay)->arena, jump))

_Noreturn void replay_fail(struct replay *replay, const char *format, ...) __attribute__((format(printf, 2, 3)));
const char *replay_error(const struct replay *replay);
/* A cursor before the first call of replay->rank and thread, without the layer `skipped` unless that is NULL. */
rondo_cursor *replay_open_cursor(struct replay *replay, const char *skipped);
/* Fails if the cursor stopped early. */
void replay_close_cursor(struct replay *replay, rondo_cursor *cursor);
/* Returns the streams of the ranks from `first` to before `end`, in an array that lasts. */
struct stream_facts *replay_list_streams(struct replay *replay, int first, int end, size_t *count);
/* Returns a copy of the table's entries, in no order. */
struct table_entry *table_entries(struct arena *arena, const struct table *table, size_t *count);
/* The entry of a table by slot, zeroed when it is first used. */
void *replay_slot(struct replay *replay, struct vector *table, int64_t slot, size_t size);

/* Around a reissued call, and anything else that may wait. That time is not the engine's. A pointer from replay_slot()
 * is stale afterwards. */
static inline void replay_unlock(struct replay *replay)
{
    pacer_leave_engine(&replay->pacer);
    if (UNLIKELY(replay->process->threaded))
        pthread_mutex_unlock(&replay->process->lock);
}

static inline void replay_lock(struct replay *replay)
{
    if (UNLIKELY(replay->process->threaded)) {
        pthread_mutex_lock(&replay->process->lock);
        replay->arena->escape = replay->call_arena.escape;
    }
    pacer_enter_engine(&replay->pacer);
}

/* Waits, with the lock released, until another thread has changed an object or a request. */
static inline void replay_wait_for_change(struct replay *replay)
{
    struct process *process = replay->process;
    if (!process->threaded)
        replay_fail(replay, "%s waits for a thread that is not there", replay->call->function->name);
    process->waiting++;
    pacer_leave_engine(&replay->pacer);
    pthread_cond_wait(&process->changed, &process->lock);
    pacer_enter_engine(&replay->pacer);
    process->waiting--;
    replay->arena->escape = replay->call_arena.escape;
}

static inline void replay_announce_change(struct replay *replay)
{
    if (UNLIKELY(replay->process->waiting > 0))
        pthread_cond_broadcast(&replay->process->changed);
}

/* Between polls, outside the engine's time. A mutex is not fair, so unlocking alone would not do. */
static inline void replay_yield(struct replay *replay)
{
    if (LIKELY(!replay->process->threaded))
        return;
    pthread_mutex_unlock(&replay->process->lock);
    sched_yield();
    pthread_mutex_lock(&replay->process->lock);
    replay->arena->escape = replay->call_arena.escape;
}

static inline uint64_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text), 0);
}

static inline bool role_is(const rondo_call *call, const char *role)
{
    return call->function->role[0] == role[0] && strcmp(call->function->role, role) == 0;
}

static inline const rondo_arg *arg_at(const rondo_call *call, int param)
{
    return param < 0 ? NULL : &call->args[param];
}

/* Returns the index of the function's first parameter of a kind, or -1. */
int param_of_kind(const rondo_function *function, const char *kind);
/* The call's first argument of a kind, or NULL. */
const rondo_arg *arg_of_kind(const rondo_call *call, const char *kind);
const rondo_arg *last_arg_of_kind(const rondo_call *call, const char *kind);
const rondo_arg *arg_named(const rondo_call *call, const char *name);
/* Whether its argument of this kind of flags has the flag, or, of a kind of constants, is the constant. */
bool has_constant(const rondo_call *call, const char *kind, const char *name);

/* The failures that come from which files exist. */
static inline bool found_nothing(const rondo_call *call)
{
    return has_constant(call, "errno", "ENOENT") || has_constant(call, "error", "MPI_ERR_NO_SUCH_FILE");
}

static inline bool found_one_already(const rondo_call *call)
{
    return has_constant(call, "errno", "EEXIST") || has_constant(call, "error", "MPI_ERR_FILE_EXISTS");
}
