/* Everything that one thread records with. The main thread has the number 0. Once a process has had 64 threads, one
 * that ends leaves its state to the next new one, so a number can stand for several that never ran at the same time. */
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

enum { CALL_DEPTHS = STREAM_DEPTHS, TOKEN_CACHE = 512, NAME_CACHE = 1024, ECHO_CACHE = 128, ECHO_WORDS = 14 };
enum { ECHO_SLOTS = STREAM_SITE_FRAMES };

/* A call that is under way. */
struct call {
    struct thread *thread;
    const void *caller;         /* in the user's code */
    const void *return_address; /* the same, unless that is a runtime's */
    uintptr_t frame;
    uint32_t function, depth;
    uint32_t level; /* its depth in the trace, which leaves out the calls above it that are not recorded */
    enum layer layer;
    bool wanted;     /* it will be recorded */
    bool may_adopt;  /* files that are first seen here are the job's, not MPI's */
    bool ok, pushed; /* pushed: the token is in the stream already, ahead of calls made beneath it */
    enum effect effect;
    bool runs_callbacks;   /* so a file that the program opens beneath it is the job's */
    bool moves_descriptor; /* it uses the position, or closes it */
    bool has_long_path;
    int error;
    uint32_t name_count;
    struct name_row names[SCHEMA_MOST_NAMES];
    const char *paths[SCHEMA_MOST_NAMES];       /* those that have no row yet */
    const char *given_paths[SCHEMA_MOST_NAMES]; /* for a call without a file */
    const char *last_path;                      /* as the program gave it, so it may be a bad pointer */
    _Atomic uint32_t *arriving;                 /* the count on the board that it has added to */
    atomic_bool *turn;                          /* that it holds */
    struct open_file *file, *opened;
    int64_t slot, place, bytes, offset;
    int64_t offset_beneath, bytes_beneath; /* of the first transfer beneath it on its own file */
    struct token *token;
    struct column *column;
    uint64_t start, end; /* the end is early by what the tracer spent on calls beneath it */
    uint64_t overhead;   /* which is this */
};

struct cached_token {
    uint64_t names, context;
    struct token *token;
};

struct cached_active_call {
    const void *caller;
    uint64_t function, active_call;
};

struct cached_name {
    uint64_t serial;
    struct name_row row;
};

/* The last call from a site. See repeat_path.h. */
struct echo {
    const void *caller;
    uintptr_t frame;
    const struct call_stack *stack;
    uint64_t changes; /* the tracer's count for its layer */
    uint16_t function;
    uint8_t layer;
    bool is_resized; /* `bytes` has just changed */
    ref symbol;
    struct token *token;
    int64_t bytes;
    struct usual_times usual;
    uint16_t dealings; /* see order_quiet_dealings() */
    bool is_timed;
    uint32_t news;
    /* For a call on a file. */
    struct open_file *file;
    struct column *offsets; /* NULL if each transfer is stored as beginning at *end */
    int64_t *end;
    /* The inner part of the stack's, since one more page to read costs a sixth of an echo's time. */
    struct return_slot outer[ECHO_SLOTS];
    uint64_t words[ECHO_WORDS];
};

/* In ticks. See descriptor_checks.h. */
struct checks {
    int64_t due, paid_until;
    uint32_t slow; /* in a row */
    bool has_skipped;
};

struct thread {
    atomic_bool busy; /* in the tracer's own code */
    bool uses_mpi;    /* the tracer is communicating, and any I/O comes from that */
    bool has_sibling_echoes;
    uint32_t depth;
    struct echo *echoing; /* stands for calls[0], which has only its start */
    struct call calls[CALL_DEPTHS];
    struct stream stream;        /* its state is NULL until there is a call to record */
    struct journal_label *label; /* of that */
    struct offset_predictors offsets;
    uint64_t skipped;
    struct blob scratch;
    struct actor actor;
    struct slots slots; /* of the descriptors that it closed */
    uint64_t number;
    uint64_t idle;    /* stands for its stream's until there is one */
    uint64_t entered; /* when the tracer began on the latest call */
    struct checks checks;
    struct {
        uint32_t count, transactions;
        uint64_t ticks; /* that the tracer last took for an echo with a new size */
    } resizing;
    int farewells;
    /* A signal handler's calls go into a stream of their own while the thread is in another call. */
    struct thread *for_handlers, *interrupted;

    struct thread *next;
    atomic_bool taken;
    struct echo echoes[ECHO_CACHE];
    /* From here up to the sites, the caches refer to the stream. */
    struct cached_token tokens[TOKEN_CACHE];
    struct cached_active_call active_call[TOKEN_CACHE];
    struct cached_name names[NAME_CACHE];
    struct site_cache sites;
    struct spool_file spool;
    char paths[SCHEMA_MOST_NAMES][NAME_LONGEST];
};

extern __thread struct thread *this_thread __attribute__((tls_model("initial-exec")));

/* Early, since the C library allocates for any but a process's first keys. */
void threads_arrange(void);
/* Gives the calling thread its state. NULL without memory. */
struct thread *thread_attach(void);
/* The state for the calls of its signal handlers. NULL without memory. */
struct thread *thread_for_handlers(struct thread *thread);
/* Opens the thread's stream if need be. False without memory. */
bool thread_has_stream(struct thread *thread);
/* A stream of this process, with its host and its kind of timing. */
bool thread_open_stream(struct stream *stream, uint64_t number);
/* For a thread that begins a new stream. */
void thread_clear_caches(struct thread *thread);
/* Says in the journal that the calls so far came to an orderly end. */
void thread_close_journal(const struct thread *thread);
/* Counts a call that should have been recorded. The thread may be NULL. */
void thread_lose_call(const struct thread *thread);
bool threads_have_recorded(void);
uint64_t threads_highest_number(void);
/* Memory that stays valid until the thread's next use of it. NULL without memory. */
void *thread_scratch(struct thread *thread, size_t size);
/* For a thread that found the tracer not recording. Marks it busy if it is by now, after a pause. */
bool thread_wait_to_work(struct thread *thread);

/* Waits until no other thread is changing its stream, and holds them off. False if recording has ended. */
bool threads_pause(void);
void threads_resume(void);
/* A list. */
struct thread *threads_all(void);
/* In the child of a fork, which starts without any. */
void threads_forget(void);
