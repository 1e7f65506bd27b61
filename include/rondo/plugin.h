/* The interface for analysis plugins, which `rondo analyze --plugin` and `rondo replay --plugin` load. docs/plugins.md
 * is a tutorial, and `rondo plugin-template` prints a plugin to start from.
 *
 *     cc -shared -fPIC $(pkg-config --cflags rondo) mine.c -o mine.so
 *
 * A plugin links no library. It may use the structures of <rondo/trace.h>, but only the functions of this header. Rondo
 * never runs two of a plugin's hooks or handlers at once. Their arguments are valid until they return, unless a comment
 * says otherwise. */
#ifndef RONDO_PLUGIN_H
#define RONDO_PLUGIN_H

#include <rondo/trace.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A plugin runs under any Rondo with the same ABI number and the same or a later revision. A new revision only adds
 * members at the ends of structures, and values at the ends of enumerations. */
#define RONDO_PLUGIN_ABI 1
#define RONDO_PLUGIN_REVISION 2

/* A function belongs to any number of these classes. A selector names RONDO_ONE_SIDED as "class:one-sided". */
enum rondo_class {
    RONDO_IO = 1 << 0, /* a call of any layer except mpi and region */
    RONDO_READ = 1 << 1,
    RONDO_WRITE = 1 << 2,
    RONDO_METADATA = 1 << 3,       /* I/O that does not read, write, sync or wait */
    RONDO_COLLECTIVE = 1 << 4,     /* a collective communication, read or write */
    RONDO_POINT_TO_POINT = 1 << 5, /* it sends or receives, or starts persistent requests */
    RONDO_ONE_SIDED = 1 << 6,
    RONDO_BLOCKING = 1 << 7, /* every read, write and communication call is either this or RONDO_NONBLOCKING */
    RONDO_NONBLOCKING = 1 << 8,
    RONDO_COMPLETION = 1 << 9 /* it waits for or tests a non-blocking operation */
};

typedef enum rondo_step {
    RONDO_SENT,     /* the call sends the message, or starts to */
    RONDO_RELEASED, /* the request that sends it has completed */
    RONDO_POSTED,   /* the call starts to receive it */
    RONDO_RECEIVED,
    RONDO_CANCELLED,
    RONDO_PROBED /* a probe has found it; only after match_messages() */
} rondo_step;

/* One step in the life of a point-to-point message, taken by the event's call. */
typedef struct rondo_message {
    const struct rondo_message *next;
    rondo_step step;
    int64_t peer; /* a rank in MPI_COMM_WORLD; `peer`, `tag` and `bytes` are -1 if unknown */
    int64_t tag;
    int64_t bytes;   /* summed over all the event's calls */
    int64_t request; /* the slot number of the request; -1 if the call blocks */
    /* The rest needs match_messages(). All steps of one message, on both ranks, have the same `channel` and `number`,
     * and no other message has. Where the trace cannot tell, `comm` or `channel` is 0 and `number` is -1. */
    uint64_t comm;    /* as in rondo_event */
    uint64_t channel; /* a hash of the communicator, sender, receiver and tag */
    int64_t number;   /* how many messages the channel has carried before */
} rondo_message;

/* A call, with its handles resolved to ranks, sizes and names. An event that an on_loops() handler receives stands for
 * `count` similar calls. It has no parent or start time, and its `call` is limited as in rondo_batch. */
typedef struct rondo_event {
    const rondo_call *call;           /* has the rank, depth, call site, parameters, path and byte offset */
    const struct rondo_event *parent; /* the enclosing call, such as the H5Dwrite above a pwrite, or NULL */
    unsigned classes;
    uint64_t count, bytes;
    double start, seconds;         /* `start` counts from the start of the job */
    bool is_estimate;              /* `start` and `seconds` are estimated from histograms */
    double replay_seconds;         /* how long the replayed call has just taken; -1 outside a replay */
    int64_t peer;                  /* world rank of the destination, else the source, target or root; -1 if unknown */
    int64_t type_size;             /* bytes in one item of the call's first datatype; -1 if unknown */
    const char *dataset;           /* the name of the HDF5 dataset or PnetCDF variable, or NULL */
    const rondo_message *messages; /* a linked list */
    /* The rest needs match_messages(). The members' calls of one collective operation agree in both. */
    uint64_t comm;      /* identifies the call's communicator, window or MPI file on all ranks; 0 if none or unknown */
    int64_t collective; /* how many collective calls it has had before; -1 if this is not one, or if that is unknown */
} rondo_event;

/* The place in the program that made a call. It stays valid until the plugin ends. */
typedef struct rondo_source {
    const char *text;     /* such as "io.c:42 (dump)", or "app+0x12ab" without debugging information */
    const char *function; /* `function` and `file` are NULL if unknown */
    const char *file;
    int line;
    const char *module;
    uint64_t offset;
} rondo_source;

typedef struct rondo_sum {
    const struct rondo_sum *next;
    const char *key;
    uint64_t count, bytes;
    double seconds;
} rondo_sum;

typedef struct rondo_host rondo_host;
typedef void rondo_handler(rondo_host *host, const rondo_event *event);

/* Rondo's services to a plugin. Each function takes the host first, as in host->add(host, "key", 1, 0, 0). */
struct rondo_host {
    void *data; /* for the plugin's own use */
    const rondo_info *info;
    bool wants_json;

    /* Registers a handler for single calls. Call it from `begin`. The selector is "*", or a list such as
     * "pwrite,MPI_File_*,layer:hdf5,class:collective,role:open". */
    void (*on_calls)(rondo_host *host, const char *selector, rondo_handler *handler);
    /* Like on_calls(), but the handler receives a whole loop as one event where possible, which is much faster. The
     * calls of one event agree in thread, function, call site and depth, and in everything that `alike` lists:
     * parameter names, "file", "dataset", "peer" or "type_size". `alike` may be NULL. With "peer", the event has the
     * messages whose step is RONDO_SENT. */
    void (*on_loops)(rondo_host *host, const char *selector, const char *alike, rondo_handler *handler);

    /* Returns the value of --arg KEY=VALUE, or NULL. The value stays valid. */
    const char *(*option)(rondo_host *host, const char *key);
    /* Returns the argument that `rondo dump` shows under this name, or NULL if the call has none. */
    const rondo_arg *(*arg)(rondo_host *host, const rondo_event *event, const char *name);
    /* Returns the name of that argument's value, such as "MPI_DOUBLE", or NULL if it is not a named constant. */
    const char *(*constant)(rondo_host *host, const rondo_event *event, const char *name);
    const rondo_source *(*source)(rondo_host *host, const rondo_event *event);

    /* Adds to the sum with this key. Rondo combines the sums of all ranks and processes. */
    void (*add)(rondo_host *host, const char *key, uint64_t count, uint64_t bytes, double seconds);
    /* Returns the list of sums, sorted by key so that "r9" comes before "r10". Call it from `end`. */
    const rondo_sum *(*sums)(rondo_host *host);
    /* Sends bytes from the rank that is being read to the `merge` hook. */
    void (*emit)(rondo_host *host, const void *data, size_t size);
    /* Ends the command with this message and exit status 2, once the hook or handler has returned. */
    void (*fail)(rondo_host *host, const char *message);
    /* Asks for the identities of communicators, collective calls and messages. Call it from `begin`. All handlers then
     * receive single calls. */
    void (*match_messages)(rondo_host *host);
};

/* Any hook may be NULL. */
typedef struct rondo_plugin {
    uint32_t abi, revision;
    const char *args; /* the keys that --arg accepts, such as "top,unit" */
    /* Set this if all results reach `end` through add() or emit(). Processes under mpiexec then split the ranks. */
    bool can_split;
    void (*begin)(rondo_host *host); /* runs in every process */
    void (*rank_begin)(rondo_host *host, int64_t rank);
    void (*rank_end)(rondo_host *host, int64_t rank);
    /* Runs in the first process, once for each emit(), in order of rank. The data is aligned to eight bytes. */
    void (*merge)(rondo_host *host, int64_t rank, const void *data, size_t size);
    void (*end)(rondo_host *host); /* runs in the first process */
} rondo_plugin;

__attribute__((visibility("default"))) extern const rondo_plugin rondo_plugin_entry;

/* Defines the plugin, as in RONDO_PLUGIN(.begin = begin, .end = end); */
#define RONDO_PLUGIN(...) \
    const rondo_plugin rondo_plugin_entry = {.abi = RONDO_PLUGIN_ABI, .revision = RONDO_PLUGIN_REVISION, __VA_ARGS__}

#ifdef __cplusplus
}
#endif

#endif
