/* Reads Rondo traces. Build with `pkg-config --cflags --libs rondo-reader`; no MPI is needed.
 *
 *     rondo_error error;
 *     rondo_trace *trace = rondo_open(path, &error);
 *     rondo_cursor *cursor = rondo_cursor_open(trace, &error);
 *     for (int64_t rank = 0; rank < rondo_trace_info(trace)->ranks; rank++) {
 *         rondo_cursor_seek(cursor, rank);
 *         for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL;)
 *             puts(call->function->name);
 *     }
 *
 * A cursor walks the compressed form, so memory use follows the file's size and not the number of calls. An open trace
 * is read-only, and threads may share it if each has its own cursor. The library owns every structure that it returns.
 * Later releases may add members at the end of a structure, unless it is an array element.
 *
 * Terms: a call is "beneath" another if it is made inside it, as pwrite is inside H5Dwrite; its depth counts the calls
 * around it. A "token" identifies the calls that share a function, call site, depth and file name pattern. */
#ifndef RONDO_TRACE_H
#define RONDO_TRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct rondo_trace rondo_trace;
typedef struct rondo_cursor rondo_cursor;

/* A one-line message that names the cause of a failure. */
typedef struct rondo_error {
    char message[1024];
} rondo_error;

typedef struct rondo_slow_call {
    const char *function;
    int64_t rank;
    double start, seconds;
} rondo_slow_call;

typedef struct rondo_mount {
    const char *path, *type;
} rondo_mount;

/* A symbolic link in the paths of the trace's files that leads to another file system. */
typedef struct rondo_link {
    const char *path, *target;
} rondo_link;

/* Something that the job did and the tracer could not record. docs/failures.md lists the kinds. */
typedef struct rondo_unseen {
    const char *kind;
    /* May be NULL. For the kind "mmap", see the files of the calls with the role "map". For "mpi_functions" this is the
     * function's name. */
    const char *file;
} rondo_unseen;

typedef struct rondo_info {
    int format_version;
    int64_t ranks;
    uint64_t calls;
    bool complete;          /* every process ended normally, and nothing was lost or unseen */
    uint64_t lost_calls;    /* seen but not recorded, as in a signal handler or without memory */
    uint64_t skipped_calls; /* on pipes, sockets, terminals and excluded paths */
    uint64_t bytes_total, bytes_calls, bytes_timing;
    const char *command, *user, *job_id, *tracer_version;
    int64_t start_time;     /* nanoseconds since 1970 */
    double seconds;         /* from the first process's start to MPI_Finalize, or to that process's end */
    bool timed;             /* the trace has times, either exact or as histograms */
    size_t slow_call_count; /* the slowest I/O calls, slowest first */
    const rondo_slow_call *slow_calls;
    int64_t most_io_rank, least_io_rank; /* by time in I/O calls; time in which threads overlap counts once */
    double most_io_seconds, least_io_seconds;
    bool has_exact_times;
    bool is_process_tree; /* the job had no MPI, and its processes are the ranks */
    double lossy_percent; /* by how much loop counts and sizes may have been rounded */
    bool ranks_disagree;  /* that rounding differs between ranks, so their MPI calls may not match */
    bool is_partial;      /* some process had not ended; rondo_cursor_stops() says where it stopped */
    bool is_filtered;     /* `rondo filter` has left calls out */
    bool lacks_mpi_calls; /* the filter left out MPI calls, so others may lack their partners and handles */
    bool has_late_calls;  /* some calls were made after the trace was written, and so after `seconds` */
    int64_t uid;          /* -1 if unknown */
    size_t mount_count;   /* the mounts on the first rank's node that hold traced files, in mount order */
    const rondo_mount *mounts;
    size_t link_count;
    const rondo_link *links;
    size_t unseen_count;
    const rondo_unseen *unseen;
    int64_t copy_time; /* nanoseconds since 1970, if the trace was recovered from a copy of the running job; else 0 */
    uint64_t workflow; /* the same in all the traces of one script or launch; 0 if it is not known */
} rondo_info;

/* A program that a process ran. All ranks of an MPI job that have one command line count as one process. */
typedef struct rondo_process {
    size_t index;
    const char *program, *command; /* the first has no directory */
    /* The rank that has its calls, or -1 if it made none. In an MPI job: its first rank, or the rank above a child. */
    int64_t rank;
    int64_t number;                              /* of the process; 0 for a tree's first, and for an MPI rank */
    const struct rondo_process *parent;          /* the nearest ancestor that the trace knows, or NULL */
    const struct rondo_process *previous, *next; /* the programs of the same process before and after an exec */
    const struct rondo_process *piped_from;      /* what wrote to the pipe at its standard input, or NULL */
    double start, seconds;                       /* to within 0.1 ms; `start` counts from the start of the job */
    bool has_ended;                              /* otherwise the trace does not know when or how it did */
    int exit_status, signal;                     /* -1 and 0 unless it is known to have ended in that way */
    bool stands_for_ranks;            /* of an MPI job, or of a process tree that does not name its processes */
    bool is_forked;                   /* it is a copy of its parent, and has that one's command */
    bool is_untraced, joined_mpi_job; /* its calls are unknown, or are in that job's trace */
    /* How many calls the parent's main thread had made when it started the process, and when it had waited for it. They
     * are -1 if that is not known. */
    int64_t started_after, reaped_after;
} rondo_process;

typedef struct rondo_param {
    const char *name;
    const char *kind; /* see docs/format.md */
    size_t width;     /* integers in one item */
    bool is_array;
    bool is_derived; /* a value that the tracer adds, such as the result; not an argument of the call */
} rondo_param;

typedef struct rondo_function {
    const char *name;
    const char *layer; /* "posix", "stdio", "mpi", "mpiio", "hdf5", "pnetcdf" or "region" */
    const char *role;  /* "read", "write", "open", "send", "collective", ... */
    size_t index;      /* its position for rondo_function_at() */
    size_t param_count;
    const rondo_param *params;
    int result_param, errno_param; /* indexes of the derived parameters for the result and errno, or -1 */
    bool moves_data;
    bool is_unfinished; /* it stands for calls that never returned, and has no parameters */
} rondo_function;

/* The value of one parameter. A handle is a slot number: a small integer that is reused once the handle is freed. A
 * named constant is a negative code, which rondo_constant_name() turns into its name. */
typedef struct rondo_arg {
    int64_t value;        /* for an array or text, the number of items; -1 if the call did not use it */
    const int64_t *items; /* for an array, value * width integers; for a status, width integers */
    const char *text;     /* a string, or the absolute path of a path, descriptor or MPI file */
} rondo_arg;

/* A program or a shared library. */
typedef struct rondo_module {
    size_t index; /* below rondo_index_count() */
    const char *path;
    const unsigned char *build_id; /* for a binary without one, a hash of its layout */
    size_t build_id_size;
} rondo_module;

typedef struct rondo_frame {
    const rondo_module *module;
    uint64_t offset; /* of the return address */
} rondo_frame;

/* The innermost few frames of a call's stack, innermost first. A call beneath another has the outer call's site. */
typedef struct rondo_site {
    size_t index; /* below rondo_index_count() */
    size_t frame_count;
    const rondo_frame *frames;
} rondo_site;

/* One call. It is valid until the cursor moves. If other calls were made beneath it, they follow it, and it stays valid
 * until the cursor has moved past them. */
typedef struct rondo_call {
    int64_t rank;
    int thread, depth;
    const rondo_function *function;
    const rondo_arg *args; /* one for each of function->params */
    bool failed;
    const char *file;      /* the first file that the call names, or NULL */
    int64_t offset;        /* in bytes from the start of the file; -1 if unknown or not a data call */
    int64_t bytes;         /* moved by this call */
    bool is_timed;         /* the trace has exact times */
    double start, seconds; /* `start` counts from the start of the job */
    const rondo_site *site;
    size_t token;    /* below rondo_index_count() */
    uint64_t stream; /* changes at each new thread, and where a thread continues in another program after exec */
    const rondo_process *process; /* the program that made it, or NULL if that is not known */
} rondo_call;

/* Calls of one thread and token that either all failed or all succeeded, and that agree in the chosen parameters. */
typedef struct rondo_batch {
    const rondo_call *call; /* has only the chosen parameters, for a descriptor only the path; no offset or bytes */
    uint64_t count, bytes;
    double seconds; /* an estimate */
} rondo_batch;

/* The calls of one thread that share a function, call site, depth and file name pattern. */
typedef struct rondo_total {
    int64_t rank;
    int thread, depth;
    const rondo_function *function;
    uint64_t count, bytes;
    double seconds;              /* an estimate, which is right when summed over all ranks */
    const char *untraced_handle; /* the kind of a handle that the calls need but no traced call created, or NULL */
    const rondo_site *site;
    const rondo_process *process; /* as in rondo_call */
} rondo_total;

/* Where a thread of a partial trace stopped. */
typedef struct rondo_stop {
    int64_t rank;
    int thread;
    bool is_missing;        /* all its calls, or its later calls, could not be recovered */
    const char *call;       /* the function that it was in, or NULL if it was between calls */
    const char *beneath;    /* the innermost function running beneath `call`, or NULL */
    const char *module;     /* the program or library that made the call, or NULL */
    uint64_t offset;        /* of the return address in `module` */
    const rondo_site *site; /* of the call, or NULL */
} rondo_stop;

/* Returns NULL on failure, with the cause in `error`. */
rondo_trace *rondo_open(const char *path, rondo_error *error);
/* Reads a trace file's bytes, which the caller may free afterwards. */
rondo_trace *rondo_open_memory(const void *data, size_t size, rondo_error *error);
void rondo_close(rondo_trace *trace);
/* Returns true, with a message in `warning`, if the user should be warned about the trace that was read from `path`:
 * its section of late calls is damaged, or a later job with the same output path has died or is still running. */
bool rondo_warning(const rondo_trace *trace, const char *path, rondo_error *warning);
const rondo_info *rondo_trace_info(const rondo_trace *trace);
size_t rondo_function_count(const rondo_trace *trace);
const rondo_function *rondo_function_at(const rondo_trace *trace, size_t index);
/* The processes come in order of their starts. There is at least one. */
size_t rondo_process_count(const rondo_trace *trace);
const rondo_process *rondo_process_at(const rondo_trace *trace, size_t index);
/* Returns the last program that a rank ran. Returns NULL for a process tree that does not name its processes. */
const rondo_process *rondo_rank_process(const rondo_trace *trace, int64_t rank);
/* Returns the size for an array that is indexed by module index, site index or token. */
size_t rondo_index_count(const rondo_trace *trace);

rondo_cursor *rondo_cursor_open(const rondo_trace *trace, rondo_error *error);
void rondo_cursor_close(rondo_cursor *cursor);
/* Moves to before a rank's first call. The rank's threads follow one another. Returns false if there is no such
 * rank. */
bool rondo_cursor_seek(rondo_cursor *cursor, int64_t rank);
/* Moves to before one thread's first call; the cursor stops after its last. Returns false if it made no calls. */
bool rondo_cursor_seek_thread(rondo_cursor *cursor, int64_t rank, int thread);
/* Returns the next call, or NULL after the rank's last call or on an error. */
const rondo_call *rondo_cursor_next(rondo_cursor *cursor);
/* From the next seek on, leaves out a layer's calls, and skips loops that hold only such calls. The remaining calls
 * then have no exact times. Pass NULL to see all layers again. */
void rondo_cursor_skip_layer(rondo_cursor *cursor, const char *layer);
/* Returns why the cursor stopped early, or NULL if there was no error. */
const char *rondo_cursor_error(const rondo_cursor *cursor);
/* Returns the name of the node that ran the cursor's rank, or NULL on an error. */
const char *rondo_cursor_host(rondo_cursor *cursor);
/* Returns how many threads the last seek covers. */
int rondo_cursor_thread_count(const rondo_cursor *cursor);
/* Returns the duration of the current call. Without exact times, this is the mean over the thread's calls of the same
 * token and size, and on the same file if that file took a notable share of the run. */
double rondo_cursor_seconds(rondo_cursor *cursor);
/* Like rondo_cursor_seconds(), but returns the longest call of that token and size in any thread with similar times. */
double rondo_cursor_longest(rondo_cursor *cursor);
/* Returns when the current call began. Without exact times, this adds up the delays and durations before the call. It
 * must then be called exactly once for every call, and must not be mixed with rondo_cursor_draw_delay(). */
double rondo_cursor_start(rondo_cursor *cursor);
/* Returns the computation time before the current call, which must have depth 0. Without exact times, the result is
 * drawn from the recorded histograms. Draw once for every call of depth 0, with the same seed: long gaps then come in
 * their recorded order, and each phase of the job gets its recorded computation time. The first draw in a thread reads
 * ahead through all the thread's loops. */
double rondo_cursor_draw_delay(rondo_cursor *cursor, uint64_t seed);
/* Calls `visit` for each of a rank's totals. The time this takes follows the compressed size, not the number of calls.
 * Leaves the cursor at the rank's end. Returns false on an error. */
bool rondo_cursor_totals(rondo_cursor *cursor, int64_t rank, void (*visit)(const rondo_total *, void *), void *context);
/* Like rondo_cursor_totals(), but visits batches, in no particular order. Each call is in one batch. `alike` is indexed
 * by function: bit i says that a batch must agree in parameter i, and RONDO_LEAVE_OUT skips the function. A parameter
 * whose value never repeats gives one batch per call. */
bool rondo_cursor_batches(rondo_cursor *cursor, int64_t rank, const uint32_t *alike,
                          void (*visit)(const rondo_batch *, void *), void *context);
#define RONDO_LEAVE_OUT UINT32_MAX
/* Returns whether batches can agree in a parameter. Texts, offsets and most results cannot: their bits are ignored. */
bool rondo_param_can_be_alike(const rondo_param *param);
/* Counts how often a call with one label directly follows a call with another, within each thread of a rank. `labels`
 * is indexed by token. Calls with the label 0 are skipped, and `visit` receives 0 for a thread's start and end. A pair
 * of labels may be visited several times, so add up the counts. Loops are taken whole where their trip counts are
 * regular. */
bool rondo_cursor_successions(rondo_cursor *cursor, int64_t rank, const uint32_t *labels,
                              void (*visit)(uint32_t from, uint32_t to, uint64_t count, void *context), void *context);
/* Like rondo_cursor_totals(), but visits each of a rank's threads that had not ended. */
bool rondo_cursor_stops(rondo_cursor *cursor, int64_t rank, void (*visit)(const rondo_stop *, void *), void *context);

/* Returns the name of a constant, such as "MPI_ANY_TAG" or "ENOENT", or NULL if the value has no name. */
const char *rondo_constant_name(const rondo_param *param, int64_t value);

typedef enum rondo_style { RONDO_TEXT, RONDO_JSON } rondo_style;

/* Writes a call as one line, without the newline. */
void rondo_print_call(FILE *out, const rondo_call *call, rondo_style style);
void rondo_print_arg(FILE *out, const rondo_param *param, const rondo_arg *arg, rondo_style style);
/* Writes a string in quotes, with control characters and invalid UTF-8 escaped. */
void rondo_print_string(FILE *out, const char *text, rondo_style style);

/* Chooses what rondo_print_loops() shows. Each function returns true to show; a NULL function shows everything. */
typedef struct rondo_loop_filter {
    bool (*rank)(int64_t rank, void *context);
    bool (*function)(const rondo_function *function, void *context);
    bool (*file)(const char *path, void *context); /* receives a call's first file, or NULL if it has none */
    void *context;
} rondo_loop_filter;

/* Writes the trace as loops with rank lists and formulas, without expanding it. */
bool rondo_print_loops(FILE *out, const rondo_trace *trace, const rondo_loop_filter *filter, rondo_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
