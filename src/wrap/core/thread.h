/* The state with which one thread records. The main thread has the number 0. Once a process has had 64 threads, a
 * thread that ends leaves its state to the next new one, so a number can stand for several that never ran together. */
#pragma once

#include "base/blob.h"
#include "compress/name_patterns.h"
#include "compress/stream_recorder.h"
#include "format/descriptor.h"
#include "format/layers.h"
#include "format/offset_prediction.h"
#include "functions.h"
#include "wrap/core/call_sites.h"
#include "wrap/core/shared_tables.h"
#include "wrap/posix/descriptor_table.h"
#include "wrap/process/stream_order.h"
#include "wrap/spool/journal_file.h"

enum { CALL_DEPTHS = STREAM_DEPTHS, TOKEN_CACHE = 512, NAME_CACHE = 1024, REPEAT_CACHE = 128, REPEAT_WORDS = 14 };
enum { REPEAT_SLOTS = STREAM_SITE_FRAMES, FUNCTION_CACHE = 128 };

/* In place of the start and end of a call that has not read the clock. */
#define NOT_TIMED UINT64_MAX

/* A traced call that has not returned yet. */
struct call {
    struct thread *thread;
    const void *caller;         /* in the user's code */
    const void *return_address; /* differs from `caller` if it lies in a runtime */
    uintptr_t frame;
    uint32_t function, depth;
    uint32_t level; /* its depth in the trace, which does not count outer calls that are not recorded */
    enum layer layer;
    bool wanted;     /* it will be recorded */
    bool may_adopt;  /* file descriptors that are first seen here are the job's, not MPI's */
    bool ok, pushed; /* pushed: its token is in the stream already, ahead of nested calls */
    enum effect effect;
    bool runs_callbacks;   /* so a file that the program opens inside it is the job's */
    bool moves_descriptor; /* it uses the file position, or closes the file descriptor */
    bool has_long_path;
    /* See known_calls.h. A measured call reads the clock on entering and leaving, and a sample is learned from. */
    bool is_known, is_measured, is_sample;
    int error;
    uint32_t name_count;
    struct name_row names[DESCRIPTOR_MOST_NAMES];
    const char *paths[DESCRIPTOR_MOST_NAMES];       /* the names that are not stored in the stream yet */
    const char *given_paths[DESCRIPTOR_MOST_NAMES]; /* for a call without a file */
    const char *last_path;                          /* as the program gave it, so it may be a bad pointer */
    _Atomic uint32_t *creating;                     /* the entry of shared_state->creating that it has incremented */
    atomic_bool *position_lock;                     /* if it holds one; see file_position_lock.h */
    struct open_file *file, *opened;
    int64_t slot, place, bytes, offset;
    int64_t nested_offset, nested_bytes; /* of the nested transfer on the same file; -1 bytes if there are several */
    struct token *token;
    struct column *column;
    uint64_t start, end; /* `end` has `overhead` subtracted */
    uint64_t overhead;   /* the ticks that the tracer spent on nested calls */
};

struct cached_token {
    uint64_t names, context;
    struct token *token;
};

struct cached_function {
    ref text;
    uint32_t function, name_count;
    struct token_traits traits;
};

struct cached_active_call {
    const void *caller;
    uint64_t function, active_call;
};

struct cached_name {
    uint64_t serial;
    struct name_row row;
};

/* The last call from a call site. See repeat_path.h. */
struct repeat {
    const void *caller;
    uintptr_t frame;
    const struct call_stack *stack;
    uint64_t changes; /* tracer.file_changes or tracer.handle_changes, when it began */
    uint16_t function;
    uint8_t layer;
    bool is_resized; /* `bytes` has just changed */
    ref symbol;
    struct token *token;
    int64_t bytes;
    struct usual_times usual;
    uint16_t access_record; /* see order_record_for_repeats() */
    bool is_timed;
    uint8_t misses; /* calls whose times were not the usual ones */
    uint32_t order_changes;
    /* For a call on a file. */
    struct open_file *file;
    struct column *offsets; /* NULL if each offset is stored as equal to the prediction, *end */
    int64_t *end;
    /* A copy of the stack's inner slots, since reading one more page would add a sixth to the time of a repeat. */
    struct return_slot outer[REPEAT_SLOTS];
    uint64_t words[REPEAT_WORDS];
};

/* The thread's budget for descriptor_checks.h. Times are in ticks. */
struct checks {
    int64_t due, paid_until;
    uint32_t slow; /* how many checks in a row were slow */
    bool has_skipped;
};

struct thread {
    atomic_bool busy; /* the thread is in the tracer's own code */
    bool uses_mpi;    /* the tracer itself is calling MPI, so any I/O is not the job's */
    bool has_sibling_repeats;
    uint32_t depth;
    struct repeat *repeating; /* stands for calls[0], of which only `start` is set */
    struct call calls[CALL_DEPTHS];
    struct stream stream;        /* its state is NULL until there is a call to record */
    struct journal_label *label; /* of the stream */
    struct offset_predictors offsets;
    uint64_t skipped;
    struct blob scratch;
    struct order_state order;
    struct slots slots; /* freed by the file descriptors that it closed */
    uint64_t number;
    uint64_t idle;                    /* stands for the stream's `idle` until there is a stream */
    uint64_t entered;                 /* when the tracer began on the latest call */
    uint32_t discounted_transactions; /* the stream's transactions when a known call last read the clock to leave */
    struct checks checks;
    struct {
        uint32_t count, transactions;
        uint64_t ticks; /* how long the tracer last took for a repeat with a new size */
    } resizing;
    int destructor_rounds;
    /* A signal handler's calls go into a stream of their own while the thread is in another call. */
    struct thread *for_handlers, *interrupted;

    struct thread *next;
    atomic_bool taken;
    struct repeat repeats[REPEAT_CACHE];
    /* The caches from here up to `sites` refer to the stream, and thread_clear_caches() clears them as one block. */
    struct cached_token tokens[TOKEN_CACHE];
    struct cached_active_call active_call[TOKEN_CACHE];
    struct cached_function functions[FUNCTION_CACHE];
    struct cached_name names[NAME_CACHE];
    struct site_cache sites;
    struct journal_file journal;
    char paths[DESCRIPTOR_MOST_NAMES][NAME_LONGEST];
};

/* Returns call->thread for a call of depth 0, without reading it. */
ALWAYS_INLINE struct thread *first_call_thread(struct call *call)
{
    return (struct thread *)((char *)call - offsetof(struct thread, calls));
}

extern __thread struct thread *this_thread __attribute__((tls_model("initial-exec")));

/* Call this early, since the C library allocates memory for all but the first thread-specific keys of a process. */
void threads_init(void);
/* Gives the calling thread its state. Returns NULL if memory ran out. */
struct thread *thread_attach(void);
/* Returns the state that records the calls of the thread's signal handlers, or NULL if memory ran out. */
struct thread *thread_for_handlers(struct thread *thread);
/* Opens the thread's stream if it has none. Returns false if memory ran out. */
bool thread_has_stream(struct thread *thread);
/* Opens a stream, and fills in this process's host name and timing mode. */
bool thread_open_stream(struct stream *stream, uint64_t number);
/* Call this when the thread begins a new stream. */
void thread_clear_caches(struct thread *thread);
/* Marks in the journal that the calls so far came to an orderly end. */
void thread_close_journal(const struct thread *thread);
/* Counts a call that should have been recorded. The thread may be NULL. */
void thread_lose_call(const struct thread *thread);
bool threads_have_recorded(void);
uint64_t threads_highest_number(void);
/* Returns memory that stays valid until the thread next calls this, or NULL if memory ran out. */
void *thread_scratch(struct thread *thread, size_t size);
/* Waits for a pause in recording to end, and then marks the thread busy. Returns false if recording has ended. */
bool thread_wait_to_work(struct thread *thread);

/* Waits until no other thread is changing its stream, and keeps them all out. Returns false if recording has ended. */
bool threads_pause(void);
void threads_resume(void);
/* Returns the first of a list that is linked through `next`. */
struct thread *threads_all(void);
/* Call this in the child of a fork, which starts without any thread states. */
void threads_forget(void);
