/* The state of the logged job at the line that the import has reached: its processes, threads, file descriptors and
 * files. merge_logs.c starts and ends the threads, and apply_call.c updates the rest. */
#pragma once

#include "base/command/string_table.h"
#include "compress/calls_section.h"
#include "convert/strace/log_line.h"
#include "convert/strace/temp_storage.h"

enum { MOST_SLOTS = 1 << 16 };

/* A point in a thread: just after its first `calls` calls. */
struct mark {
    const struct logged_thread *thread;
    uint64_t calls;
};

/* A file, directory or file descriptor whose accesses a replay must keep in order. See call_order.c. */
struct resource {
    struct mark changed;
    struct access_record *access_record;
    uint64_t size_queries; /* counts the queries of its size */
    bool has_writers;
    uint64_t barrier; /* a barrier edge with this clock follows the accesses of ended threads */
};

struct path {
    const struct string_entry *word;
    struct path *parent;
    struct resource resource;
    int64_t size; /* -1 if unknown */
    bool exists, is_directory, is_special;
};

/* An open file description: what file descriptors share after a dup or a fork. */
struct open_file {
    struct path *path;
    int64_t position; /* -1 if unknown */
    uint64_t users, renames_before;
    bool appends, keeps_name;
};

/* One file descriptor of a process. */
struct slot {
    struct open_file *open_file, *displaced; /* `displaced` had not been closed when its number was reused */
    int64_t since;
    struct resource *resource;
    bool closes_on_exec;
};

struct logged_process {
    struct logged_process *next;
    struct logged_thread *first, *last;
    size_t living;
    struct pool_buffer slots;
    struct path *directory;
    bool knows_directory;
    const char *command;   /* of its last exec, or NULL */
    uint64_t number, rank; /* as ROW_NUMBER and ROW_RANK */
    uint64_t ending;
    int64_t end;
};

struct logged_thread {
    struct logged_thread *next, *next_in_group, *creator;
    uint64_t awaited; /* the logical clock after its ended children, which it is assumed to wait for */
    struct logged_process *process;
    uint64_t stream_id, end_clock, barrier, calls;
    int64_t birth, clock; /* nanoseconds into the job */
    bool has_ended;
    struct mark parent, *known; /* `known` holds its latest edges, by stream id modulo EDGE_PREDICTORS */
    struct pool_buffer known_buffer;
    /* A call whose end is on a later line. */
    const struct syscall *unfinished;
    struct pool_buffer arguments;
    int64_t unfinished_since;
    bool has_forked;
    /* The queue of its calls: the part in memory, and the blocks in the temporary file. */
    struct pool_buffer tail;
    struct vector blocks;
};

struct logged_job {
    struct store *store;
    struct arena *arena;
    struct logged_process *first, *last;
    struct string_table paths;
    struct path *directory; /* where processes without a parent are assumed to start */
    bool is_directory_given, has_guessed_directory;
    struct buffer name;
    struct vector spare_open_files;
    struct table access_record;
    uint64_t logical_clock, renames;
    uint64_t calls, skipped, unfinished, unnamed;
    uint64_t lost;                         /* the lost calls of omitted_calls.h, and the unreadable lines */
    struct string_table unknown, untraced; /* the names of calls, each with a uint64_t count */
    /* Stand-ins for the path of a descriptor that has none. Both have is_special set, so their calls are left out. */
    struct path unnamed_file, memory_file;
    bool has_durations;
    const char *command;
    const struct form *fstat, *copy_source;
};

/* Returns the entry for a path, which is absolute or relative to `directory`. Equal hints should mostly come with equal
 * paths. */
struct path *resolve_path(struct logged_job *logged, struct path *directory, const char *text, size_t hint);
/* Starts a thread in the parent's process, or a new process. The parent may be NULL. */
struct logged_thread *logged_thread_start(struct logged_job *logged, struct logged_thread *parent, bool is_thread,
                                          int64_t time);
void logged_thread_end(struct logged_job *logged, struct logged_thread *thread);

/* Returns a file descriptor's slot, or NULL if the number is out of range. */
struct slot *slot_of(struct logged_job *logged, struct logged_process *process, int64_t fd);
static inline size_t slot_count(const struct logged_process *process)
{
    return process->slots.size / sizeof(struct slot);
}

struct open_file *open_file_make(struct logged_job *logged, struct path *path, int64_t position);
/* Sets *holder to `open_file`, and updates both reference counts. Either value may be NULL. */
void open_file_assign(struct logged_job *logged, struct open_file **holder, struct open_file *open_file);
