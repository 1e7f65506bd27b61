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
 * A cursor walks the compressed form, so memory follows the file's size and not the number of calls. An open trace is
 * read-only and may be shared by threads, each with its own cursor. The library owns every structure that it returns,
 * and later releases may add members at the end of those that are not array elements. */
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

/* One line that names the cause. */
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

/* A symbolic link, on the way to files of the trace, that leads to another file system. */
typedef struct rondo_link {
    const char *path, *target;
} rondo_link;

/* Something that the job did and the tracer could not record. docs/failures.md lists the kinds. */
typedef struct rondo_unseen {
    const char *kind;
    const char *file; /* or NULL. The files of the kind "mmap" are those of the calls with the role "map" */
} rondo_unseen;

typedef struct rondo_info {
    int format_version;
    int64_t ranks;
    uint64_t calls;
    bool complete;          /* every process ended in order, and nothing was lost or unseen */
    uint64_t lost_calls;    /* seen but not recorded, as in a signal handler or without memory */
    uint64_t skipped_calls; /* on pipes, sockets, terminals and excluded paths */
    uint64_t bytes_total, bytes_calls, bytes_timing;
    const char *command, *user, *job_id, *tracer_version;
    int64_t start_time; /* nanoseconds since 1970 */
    double seconds;     /* from the first process's start to MPI_Finalize, or to its end */
    bool timed;
    size_t slow_call_count; /* the slowest I/O calls, slowest first */
    const rondo_slow_call *slow_calls;
    int64_t most_io_rank, least_io_rank; /* by time in I/O calls; where threads overlap, that counts once */
    double most_io_seconds, least_io_seconds;
    bool has_exact_times;
    bool is_process_tree; /* the job had no MPI, and its processes are the ranks */
    double lossy_percent; /* by which trip counts and sizes may have been rounded */
    bool ranks_disagree;  /* that rounding differs between ranks, so their MPI calls may not match */
    bool is_partial;      /* some process had not ended; rondo_cursor_stops() says where it was */
    bool is_filtered;     /* `rondo filter` has left calls out */
    bool lacks_mpi_calls; /* among them MPI's, so the rest may lack their partners and handles */
    bool has_late_calls;  /* made after the trace was written, and so after `seconds` */
    int64_t uid;          /* -1 if unknown */
    size_t mount_count;   /* of the first rank's node: those that hold files of the trace, in the order of mounting */
    const rondo_mount *mounts;
    size_t link_count;
    const rondo_link *links;
    size_t unseen_count;
    const rondo_unseen *unseen;
    int64_t copy_time; /* since 1970, if the trace was recovered from a copy of the running job; else 0 */
} rondo_info;

typedef struct rondo_param {
    const char *name;
    const char *kind; /* see docs/format.md */
    size_t width;     /* integers in one item */
    bool is_array;
    bool is_derived; /* a note by the tracer, not an argument of the call */
} rondo_param;

typedef struct rondo_function {
    const char *name;
    const char *layer; /* "posix", "stdio", "mpi", "mpiio", "hdf5", "pnetcdf" or "region" */
    const char *role;  /* "read", "write", "open", "send", "collective", ... */
    size_t index;      /* among the functions of this trace */
    size_t param_count;
    const rondo_param *params;
    int result_param, errno_param; /* indexes of the derived parameters that hold them, or -1 */
    bool moves_data;
    bool is_unfinished; /* it stands for calls that never returned, and has no parameters */
} rondo_function;

/* Handles are slot numbers and named constants are negative codes; rondo_constant_name() names them. */
typedef struct rondo_arg {
    int64_t value;        /* of an array or text, the number of items; -1 if the call did not use it */
    const int64_t *items; /* of an array or status: value * width integers, or width */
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

/* The short stack of a call, innermost first. Calls beneath another have its site. */
typedef struct rondo_site {
    size_t index; /* below rondo_index_count() */
    size_t frame_count;
    const rondo_frame *frames;
} rondo_site;

/* Valid until the cursor moves, or if calls are made beneath it, until it has moved past those. They come after it. */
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
    double start, seconds; /* the start is from that of the job */
    const rondo_site *site;
    size_t token;    /* below rondo_index_count(); the same for calls with one function, site, depth and name pattern */
    uint64_t stream; /* changes with the thread, and where a thread goes on in another program */
} rondo_call;

/* Calls of one thread and token that agree in whether they failed, and in the parameters that were asked for. */
typedef struct rondo_batch {
    const rondo_call *call; /* has only those parameters, and of a descriptor only the path; no offset or bytes */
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
    const char *untraced_handle; /* the kind of a handle that they need and no traced call made, or NULL */
    const rondo_site *site;
} rondo_total;

/* Where a thread of a partial trace had got to. */
typedef struct rondo_stop {
    int64_t rank;
    int thread;
    bool is_missing;        /* its calls, or its later ones, were not to be had */
    const char *call;       /* that it was in, or NULL if it was between calls */
    const char *beneath;    /* the innermost call beneath that, or NULL */
    const char *module;     /* the program or library that made the call, or NULL */
    uint64_t offset;        /* of the return address in that */
    const rondo_site *site; /* of the call, or NULL */
} rondo_stop;

rondo_trace *rondo_open(const char *path, rondo_error *error);
/* Reads a trace file's bytes, which the caller may free afterwards. */
rondo_trace *rondo_open_memory(const void *data, size_t size, rondo_error *error);
void rondo_close(rondo_trace *trace);
/* Whether a user should be warned of the file at `path` that the trace came from: a late section is damaged, or a later
 * job with that output has died or is running. */
bool rondo_warning(const rondo_trace *trace, const char *path, rondo_error *warning);
const rondo_info *rondo_trace_info(const rondo_trace *trace);
size_t rondo_function_count(const rondo_trace *trace);
const rondo_function *rondo_function_at(const rondo_trace *trace, size_t index);
/* The size of an array with a place for each module, site and token. */
size_t rondo_index_count(const rondo_trace *trace);

rondo_cursor *rondo_cursor_open(const rondo_trace *trace, rondo_error *error);
void rondo_cursor_close(rondo_cursor *cursor);
/* Moves to before a rank's first call. Its threads follow one another. False if there is no such rank. */
bool rondo_cursor_seek(rondo_cursor *cursor, int64_t rank);
/* The same for one thread, after whose last call the cursor stops. False if it made no calls. */
bool rondo_cursor_seek_thread(rondo_cursor *cursor, int64_t rank, int thread);
/* NULL after the rank's last call, or on an error. */
const rondo_call *rondo_cursor_next(rondo_cursor *cursor);
/* From the next seek on, leaves out a layer's calls, and does not walk loops that hold no others. Calls then
 * have no exact times. NULL ends that. */
void rondo_cursor_skip_layer(rondo_cursor *cursor, const char *layer);
/* Why the cursor stopped early, or NULL. */
const char *rondo_cursor_error(const rondo_cursor *cursor);
/* The name of the node that ran the rank at the cursor, or NULL on an error. */
const char *rondo_cursor_host(rondo_cursor *cursor);
/* How many threads the last seek covers. */
int rondo_cursor_thread_count(const rondo_cursor *cursor);
/* The duration of the call at the cursor. Without exact times it is the mean of the thread's calls of that token and
 * size, and on that file if the file holds a notable share of the run. */
double rondo_cursor_seconds(rondo_cursor *cursor);
/* The same, but the longest of that token and size, in any thread with like times. */
double rondo_cursor_longest(rondo_cursor *cursor);
/* When the call at the cursor began. Without exact times that is the sum of the delays and durations before it, so it
 * must be asked once for every call, and rondo_cursor_draw_delay() for none. */
double rondo_cursor_start(rondo_cursor *cursor);
/* The computation time before the call at the cursor, which has depth 0. Unless the trace has exact times, it is an
 * estimate: if every such call draws once, with one seed, long gaps come in their recorded order and each phase of the
 * job gets the computation that it had. The first draw in a thread reads ahead through all its loops. */
double rondo_cursor_draw_delay(rondo_cursor *cursor, uint64_t seed);
/* Visits a rank's totals, in time that follows the compressed size. Leaves the cursor at the rank's end. False on an
 * error. */
bool rondo_cursor_totals(rondo_cursor *cursor, int64_t rank, void (*visit)(const rondo_total *, void *), void *context);
/* The same for batches, which hold each call once, in no order. For each function, `alike` has a bit for each parameter
 * that a batch must agree in, or is RONDO_LEAVE_OUT. A parameter that never repeats gives a batch for each call. */
bool rondo_cursor_batches(rondo_cursor *cursor, int64_t rank, const uint32_t *alike,
                          void (*visit)(const rondo_batch *, void *), void *context);
#define RONDO_LEAVE_OUT UINT32_MAX
/* False for texts, offsets and most results, whose bits in `alike` are ignored. */
bool rondo_param_can_be_alike(const rondo_param *param);
/* Counts how often, within a thread of a rank, a call with one label comes directly after one with another. `labels`
 * has one for each token. Calls with the label 0 are passed over, and 0 stands for the thread's start and end. A pair
 * may be visited several times. Only loops that have a labelled call in just some of their iterations are walked. */
bool rondo_cursor_successions(rondo_cursor *cursor, int64_t rank, const uint32_t *labels,
                              void (*visit)(uint32_t from, uint32_t to, uint64_t count, void *context), void *context);
/* Like rondo_cursor_totals(), for each of a rank's threads that had not ended. */
bool rondo_cursor_stops(rondo_cursor *cursor, int64_t rank, void (*visit)(const rondo_stop *, void *), void *context);

/* The name of a constant such as "MPI_ANY_TAG" or "ENOENT", or NULL if the value is an ordinary one. */
const char *rondo_constant_name(const rondo_param *param, int64_t value);

typedef enum rondo_style { RONDO_TEXT, RONDO_JSON } rondo_style;

/* Writes a call as one line, without the newline. */
void rondo_print_call(FILE *out, const rondo_call *call, rondo_style style);
void rondo_print_arg(FILE *out, const rondo_param *param, const rondo_arg *arg, rondo_style style);
/* Writes a string in quotes, with control characters and invalid UTF-8 escaped. */
void rondo_print_string(FILE *out, const char *text, rondo_style style);

/* Chooses what rondo_print_loops() shows. A NULL member admits everything. */
typedef struct rondo_loop_filter {
    bool (*rank)(int64_t rank, void *context);
    bool (*function)(const rondo_function *function, void *context);
    bool (*file)(const char *path, void *context); /* asked about the first file of a call; NULL if it has none */
    void *context;
} rondo_loop_filter;

/* Writes the trace as loops with rank lists and formulas, without expanding it. */
bool rondo_print_loops(FILE *out, const rondo_trace *trace, const rondo_loop_filter *filter, rondo_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
