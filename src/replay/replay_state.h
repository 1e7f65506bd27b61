/* The state that all parts of replay share: `struct process` for a rank and `struct replay` for each of its threads.
 * Also helpers to read the current call's arguments. A fatal error leaves by longjmp, through replay_fail().
 *
 * Throughout src/replay, "the job" is the run that was traced. A "slot" is the small number that stands for a file
 * descriptor, request or MPI object in the trace. To "reissue" a call is to make it again. */
#pragma once

#include "analyze/plugin/live_plugins.h"
#include "base/bytes.h"
#include "base/hash_table.h"
#include "format/constants.h"
#include "format/layers.h"
#include "format/mpi_optional_names.h"
#include "model/events/call_arguments.h"
#include "model/events/receive_lookahead.h"
#include "model/stream_order.h"
#include "replay/delay_pacer.h"
#include "rondo/trace.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>

/* A directory that replay works in. Recorded paths that start with `old` go under `real`. The first root is --dir,
 * whose `old` is empty. In a dry run without --dir, its `given` is NULL: it counts as empty and unlimited. */
struct root {
    const char *old, *given;
    const char *real; /* `given` with symbolic links resolved; it need not exist yet */
};

struct options {
    const char *trace, *record;
    struct root *roots;
    size_t root_count;
    bool help, delay, spin, force, is_stage, json, dry_run, posix_only, io_only, progress;
    double speed;
    uint64_t seed;
    struct plugin_options plugins;
};

#define AS_OBJECT_KIND(kind, list, type, prefix) OBJECT_##kind,
enum object_kind { MPI_HANDLE_KINDS(AS_OBJECT_KIND) OBJECT_KINDS };

/* A thread has one buffer for each of the first three uses; BUFFER_SCATTERED is for sending sparse datatypes.
 * BUFFER_DELIVERED has no buffer of its own. It marks incoming data that may overwrite the thread's send buffer. */
enum buffer_use { BUFFER_SENT, BUFFER_RECEIVED, BUFFER_SCATTERED, BUFFER_USES, BUFFER_DELIVERED };
enum { ALL_THREADS = -1 };
enum { POOL_CLASSES = 29 }; /* size classes of buffer_pool.h, by log2 of the size */

struct memory_block {
    char *data;
    size_t size;
};

/* The layout of an MPI datatype, cached to save asking MPI on every call. */
struct type_bounds {
    uint64_t bindings; /* 1 + process->bindings when MPI was asked, or 0 if the layout is unknown */
    MPI_Datatype datatype;
    double extent, true_bound, true_extent, size;
    bool is_small; /* all bounds are small and not negative, so the integers below cannot overflow */
    int64_t low, high, step, bytes;
};

/* What the job does with a path, as file_survey.h finds. Ranks have no common clock, so "first" means first among one
 * thread's calls. */
enum path_flag {
    PATH_CREATED = 1,
    PATH_WRITTEN = 2,
    PATH_REMOVED = 4,
    PATH_FOUND_FIRST = 8,   /* a thread's first call on the path found the file */
    PATH_MISSED_FIRST = 16, /* a thread's first call on the path showed that the file was not there */
    PATH_REPLACED = 32,     /* a thread found the file first, and created it anew later */
    PATH_MANY_WRITERS = 64,
    PATH_WRITTEN_HERE = 128, /* written by this rank; not sent to the other ranks */
    PATH_DIRECTORY = 256,
    PATH_ENTRIES_CHANGE = 512,     /* the job adds or removes entries of this directory */
    PATH_INHERITED = 1024,         /* a process of a tree uses it without having opened it */
    PATH_APPENDED_AT_START = 2048, /* a thread's first append went to offset 0 */
    PATH_WRITTEN_BLIND = 4096,     /* a thread wrote the file before it had seen any data in it */
    PATH_SEEN_EMPTY = 8192,        /* a thread saw a size of 0 before it changed the file */
    PATH_EMPTIED = 16384,          /* a thread that saw no such size may have emptied the file */
};

struct pooled_buffer;
struct schedule;
struct transfer;

/* The requests of the current call. */
struct gathered {
    int64_t *slots;
    MPI_Request *handles;
    int64_t count;
    size_t room;
};

/* See mpi/send_buffers.h. */
struct send_buffers {
    struct table by_owner;
    struct vector sends; /* that replay made in place of buffered ones, and that may still be under way */
    uint64_t serial;     /* numbers the attachments and those sends */
    size_t sweep_at;     /* the count of sends at which to drop the complete ones */
    size_t large_count;  /* how many large buffers have been mapped */
};

/* The file descriptors of one of the job's processes. A rank's child process is replayed as a thread of the rank, but
 * keeps descriptors of its own. */
struct open_files {
    struct vector descriptors; /* by slot */
    size_t threads_left;
};

/* What the threads of a rank share. A thread holds `lock` except while it waits or is in a reissued call. */
struct process {
    struct arena arena;
    struct vector objects[OBJECT_KINDS], requests; /* by slot */
    struct open_files files;
    struct transfer *transfers; /* asynchronous I/O, oldest first */
    size_t transfer_count;
    _Atomic unsigned long aio_context; /* the kernel's context, for the job's libaio calls */
    _Atomic int64_t submitted;         /* transfers in that context that no thread has waited for */
    struct table path_flags;           /* enum path_flag, by hash of the mapped path */
    struct table first_changes;        /* by the same hash: when a process tree first changed the file */
    struct table entries_made;         /* by the same hash: how many entries the job adds to a directory */
    struct table listings;
    struct vector links_made;
    struct table links;
    bool follows_links;
    double began;        /* when this process started, plus the time in MPI_Init */
    double init_seconds; /* the time in MPI_Init */
    bool threaded;
    pthread_mutex_t lock;
    pthread_cond_t changed; /* signalled when an MPI object or a request changes */
    int waiting;            /* threads that wait for `changed` */

    struct vector windows, file_comms;  /* by slot */
    uint64_t bindings;                  /* how many datatypes have been bound to slots */
    struct table errors;                /* this MPI's numbers for the error codes that the job added */
    struct table cross_thread_outcomes; /* of receives that another thread completed, by turn and slot */
    bool has_cross_thread_outcomes;
    uint64_t largest_attachment; /* to a dynamic window, in bytes; 0 until it is needed */
    struct pooled_buffer *free_buffers[POOL_CLASSES + 1];
    struct send_buffers send_buffers;
    struct memory_block shared_huge;
    MPI_Comm self; /* a private copy of MPI_COMM_SELF, if `has_self` */
    bool has_self;
    rondo_cursor *first_cursor;                 /* holds the caches that all other cursors share */
    rondo_cursor *spare_cursor;                 /* a closed cursor, kept for reuse */
    const struct function_plan *function_plans; /* by function */
    const struct facts *facts;                  /* by function */
    struct replay_plugins *plugins;             /* NULL without plugins */
};

/* The state of one thread of the replay. */
struct replay {
    struct process *process;
    struct open_files *files;
    struct options options;
    const rondo_trace *trace;
    int rank, thread; /* the thread may be ALL_THREADS */
    bool has_mpi;     /* MPI is running */
    bool is_alone;    /* the job had only one stream */
    bool cancels;     /* the job cancels requests */
    MPI_Comm comm;    /* a private copy of MPI_COMM_WORLD */
    struct schedule *schedule;
    struct pacer pacer;
    void (*while_waiting)(struct replay *replay);
    struct arena *arena;     /* lasts as long as the process */
    struct arena call_arena; /* reset for each call */

    /* The current call. */
    const rondo_call *call;
    uint64_t position; /* its index among this thread's calls */
    bool concurrent;   /* several of the rank's threads call MPI */
    bool has_copied;   /* the previous call was a copy between two files, and succeeded as one */
    bool unseen;       /* reissue it through PMPI, so that tools do not see it */
    bool differs;      /* a result differs from the recorded one */
    int64_t moved;     /* the bytes that it moved */

    bool left_out;                /* it was not reissued after all; the engine clears this */
    bool lacks_object;            /* it needs an MPI object that is absent (see mpi/handles.h) */
    bool in_callback;             /* the job made it from inside an MPI callback */
    bool uses_pool;               /* it receives after it has returned, so it needs pooled buffers */
    struct pooled_buffer *pooled; /* go back to the pool when it ends, unless a request or object takes them */

    struct gathered gathered;
    MPI_Request dummy_request; /* a receive that never completes */
    MPI_Request done_request;  /* a receive that is complete */
    bool has_dummy_request, has_done_request;
    struct lookahead lookahead;
    struct memory_block buffers[BUFFER_USES];
    size_t filled;          /* how much of BUFFER_SENT holds random bytes */
    struct table scattered; /* the layouts that have random bytes in BUFFER_SCATTERED */
    size_t scattered_bytes;
    bool is_sparse;                          /* the latest buffer is for a sparse datatype */
    bool has_large_types, needs_plain_types; /* see large_count_workaround.h */
    struct type_bounds bounds;               /* of the last datatype; stale once another is bound */

    bool directories_change; /* the job may rename or remove a directory */
    char checked[PATH_MAX];  /* a directory that is known to lie within its root */
};

struct replayer {
    const char *name, *descriptor;
    void (*reissue)(struct replay *replay, const rondo_arg *args); /* NULL if the function is not replayed */
};

/* src/gen writes this table from wrappers.def. It ends with a NULL name. */
extern const struct replayer REPLAYERS[];

/* Like setjmp: true at first, and false when replay_fail() jumps back. replay_error() then returns the message. */
#define REPLAY_TRY(replay, jump) ((replay)->call_arena.escape = &(jump), ARENA_TRY((replay)->arena, jump))

_Noreturn void replay_fail(struct replay *replay, const char *format, ...) __attribute__((format(printf, 2, 3)));
const char *replay_error(const struct replay *replay);
/* Opens a cursor at the first call of replay->rank and replay->thread. It omits the layer `skipped`, if not NULL. */
rondo_cursor *replay_open_cursor(struct replay *replay, const char *skipped);
/* Fails the replay if the cursor met an error. */
void replay_close_cursor(struct replay *replay, rondo_cursor *cursor);
/* Returns the streams of the ranks from `first` to before `end`, in an array that lasts. */
struct stream_info *replay_list_streams(struct replay *replay, int first, int end, size_t *count);
/* Returns a copy of the table's entries, in no order. */
struct table_entry *table_entries(struct arena *arena, const struct table *table, size_t *count);
/* Returns a slot's entry in a table. An entry is zeroed when it is first used. */
void *replay_slot(struct replay *replay, struct vector *table, int64_t slot, size_t size);

/* Call these two around a reissued call, and anything else that may wait. That time does not count as the engine's own
 * work. Pointers from replay_slot() are stale afterwards. */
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

/* Lets other threads run between two polls. A mutex is not fair, so unlocking alone would not do. */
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

static inline const struct facts *call_facts(const struct replay *replay, const rondo_call *call)
{
    return &replay->process->facts[call->function->index];
}

/* These two recognise the failures that depend only on which files exist. */
static inline bool found_nothing(const rondo_call *call)
{
    return has_constant(call, "errno", "ENOENT") || has_constant(call, "error", "MPI_ERR_NO_SUCH_FILE");
}

static inline bool found_one_already(const rondo_call *call)
{
    return has_constant(call, "errno", "EEXIST") || has_constant(call, "error", "MPI_ERR_FILE_EXISTS");
}
