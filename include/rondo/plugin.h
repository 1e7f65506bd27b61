/* Analyses of your own, for `rondo analyze --plugin` and `rondo replay --plugin`. docs/plugins.md is a tutorial, and
 * `rondo plugin-template` prints one to start from.
 *
 *     cc -shared -fPIC $(pkg-config --cflags rondo) mine.c -o mine.so
 *
 * A plugin links no library: it uses the structures of <rondo/trace.h>, and the functions of this header alone. No two
 * of its hooks and handlers run at once. What they are given is valid until they return, unless it says otherwise. */
#ifndef RONDO_PLUGIN_H
#define RONDO_PLUGIN_H

#include <rondo/trace.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A plugin runs under any Rondo that has its ABI, and its revision or a later one. A revision adds members at the ends
 * of structures, and values at the ends of enumerations. */
#define RONDO_PLUGIN_ABI 1
#define RONDO_PLUGIN_REVISION 1

/* A function has any number of these. The selector of RONDO_ONE_SIDED is "class:one-sided". */
enum rondo_class {
    RONDO_IO = 1 << 0, /* of any layer but mpi and region */
    RONDO_READ = 1 << 1,
    RONDO_WRITE = 1 << 2,
    RONDO_METADATA = 1 << 3,       /* I/O that does not read, write, sync or wait */
    RONDO_COLLECTIVE = 1 << 4,     /* communication, or a read or write */
    RONDO_POINT_TO_POINT = 1 << 5, /* it sends or receives, or starts persistent requests */
    RONDO_ONE_SIDED = 1 << 6,
    RONDO_BLOCKING = 1 << 7, /* each of the classes from RONDO_READ on, but metadata, is this or the next */
    RONDO_NONBLOCKING = 1 << 8,
    RONDO_COMPLETION = 1 << 9 /* it waits for, or tests, what was not blocking */
};

typedef enum rondo_step {
    RONDO_SENT,     /* the call sends the message, or starts to */
    RONDO_RELEASED, /* the request that sends it has completed */
    RONDO_POSTED,   /* the call starts to receive it */
    RONDO_RECEIVED,
    RONDO_CANCELLED
} rondo_step;

/* What a call does to a point-to-point message. */
typedef struct rondo_message {
    const struct rondo_message *next;
    rondo_step step;
    int64_t peer; /* in MPI_COMM_WORLD; this and the next two are -1 if unknown */
    int64_t tag;
    int64_t bytes;   /* of all the event's calls */
    int64_t request; /* its slot; -1 if the call blocks */
} rondo_message;

/* A call, with what its handles stand for. For a handler of loops it is `count` like calls, and has no parent or
 * start; its `call` is then as in rondo_batch. */
typedef struct rondo_event {
    const rondo_call *call;           /* with its rank, depth, site, parameters, path and byte offset */
    const struct rondo_event *parent; /* the call that it was made beneath, or NULL */
    unsigned classes;
    uint64_t count, bytes;
    double start, seconds; /* the start is from that of the job */
    bool is_estimate;      /* those two come from histograms */
    double replay_seconds; /* what reissuing it has just taken; -1 outside a replay */
    int64_t peer;          /* in MPI_COMM_WORLD: the destination, else the source, target or root; -1 if unknown */
    int64_t type_size;     /* of an item of its first datatype; -1 if unknown */
    const char *dataset;   /* of HDF5, or a PnetCDF variable, or NULL */
    const rondo_message *messages; /* a list */
} rondo_event;

/* Where a call was made. It stays valid. */
typedef struct rondo_source {
    const char *text;     /* such as "io.c:42 (dump)", or without a line "app+0x12ab" */
    const char *function; /* NULL if unknown, as is the file */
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

/* Each function takes the host first, as in host->add(host, "key", 1, 0, 0). */
struct rondo_host {
    void *data; /* the plugin's own */
    const rondo_info *info;
    bool wants_json;

    /* For `begin`. A selector is a list such as "pwrite,MPI_File_*,layer:hdf5,class:collective,role:open", or "*". */
    void (*on_calls)(rondo_host *host, const char *selector, rondo_handler *handler);
    /* The handler takes whole loops if Rondo can form them, and else single calls. The calls of one event agree in
     * thread, function, site and depth, and in a list `alike` of parameters' names, "file", "dataset", "peer" and
     * "type_size", which may be NULL. With "peer" the event has the messages that are RONDO_SENT. */
    void (*on_loops)(rondo_host *host, const char *selector, const char *alike, rondo_handler *handler);

    /* The value of --arg KEY=VALUE, or NULL. It stays valid. */
    const char *(*option)(rondo_host *host, const char *key);
    /* A parameter by its name in `rondo dump`, or NULL if the call has none. */
    const rondo_arg *(*arg)(rondo_host *host, const rondo_event *event, const char *name);
    /* The name of its value, such as "MPI_DOUBLE", or NULL if that is an ordinary one. */
    const char *(*constant)(rondo_host *host, const rondo_event *event, const char *name);
    const rondo_source *(*source)(rondo_host *host, const rondo_event *event);

    /* Adds to the sum with this key. Rondo gathers sums from all ranks and processes. */
    void (*add)(rondo_host *host, const char *key, uint64_t count, uint64_t bytes, double seconds);
    /* For `end`: a list in order of key, in which "r9" comes before "r10". */
    const rondo_sum *(*sums)(rondo_host *host);
    /* Passes bytes from the current rank to `merge`. */
    void (*emit)(rondo_host *host, const void *data, size_t size);
    /* Once the plugin returns, ends the command with this message and the status 2. */
    void (*fail)(rondo_host *host, const char *message);
};

/* Any hook may be NULL. */
typedef struct rondo_plugin {
    uint32_t abi, revision;
    const char *args; /* the keys that --arg may have, such as "top,unit" */
    /* All that its handlers learn reaches `end` through add() or emit(), so mpiexec may share out the ranks. */
    bool can_split;
    void (*begin)(rondo_host *host); /* in every process */
    void (*rank_begin)(rondo_host *host, int64_t rank);
    void (*rank_end)(rondo_host *host, int64_t rank);
    /* In the first process, for each emit(), in order of rank. The data is aligned to eight bytes. */
    void (*merge)(rondo_host *host, int64_t rank, const void *data, size_t size);
    void (*end)(rondo_host *host); /* in the first process */
} rondo_plugin;

__attribute__((visibility("default"))) extern const rondo_plugin rondo_plugin_entry;

/* Defines the plugin, as in RONDO_PLUGIN(.begin = begin, .end = end); */
#define RONDO_PLUGIN(...) \
    const rondo_plugin rondo_plugin_entry = {.abi = RONDO_PLUGIN_ABI, .revision = RONDO_PLUGIN_REVISION, __VA_ARGS__}

#ifdef __cplusplus
}
#endif

#endif
