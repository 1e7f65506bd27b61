/* What an import knows of the logged job at one moment: its threads, processes, descriptors and files. */
#pragma once

#include "base/command/string_table.h"
#include "compress/calls_section.h"
#include "convert/strace/log_line.h"
#include "convert/strace/temp_storage.h"

enum { MOST_SLOTS = 1 << 16 };

/* So many calls of a thread. */
struct mark {
    const struct task_thread *thread;
    uint64_t calls;
};

/* Something whose uses a replay must keep in order. */
struct subject {
    struct mark changed;
    struct dealings *dealings;
    uint64_t news; /* surveys */
    bool has_writers;
    uint64_t gate; /* that stands for the dealings of threads that have ended */
};

struct path {
    const struct word *word;
    struct path *parent;
    struct subject subject;
    int64_t size; /* -1 if unknown */
    bool exists, is_directory, is_special;
};

/* What descriptors share after a dup or a fork. */
struct opening {
    struct path *path;
    int64_t position; /* -1 if unknown */
    uint64_t users, renames_before;
    bool appends, keeps_name;
};

struct slot {
    struct opening *opening, *displaced; /* the second was still to be closed when the number was given out again */
    int64_t since;
    struct subject *subject;
    bool closes_on_exec;
};

struct task_process {
    struct task_process *next;
    struct task_thread *first, *last;
    size_t living;
    struct loan slots;
    struct path *directory;
    bool knows_directory;
};

struct task_thread {
    struct task_thread *next, *next_of_clan, *creator;
    uint64_t awaited; /* the gate for its children that have ended, which it is taken to have waited for */
    struct task_process *process;
    uint64_t stream_id, end_clock, gate, calls;
    int64_t birth, clock; /* nanoseconds into the job */
    bool has_ended;
    struct mark parent, *known; /* the second are the edges that it has, by actor modulo EDGE_PREDICTORS */
    struct loan known_room;
    /* A call whose end is on a later line. */
    const struct syscall *unfinished;
    struct loan arguments;
    int64_t unfinished_since;
    bool has_forked;
    /* Its calls so far. */
    struct loan tail;
    struct vector blocks;
};

struct tasks {
    struct store *store;
    struct arena *arena;
    struct task_process *first, *last;
    struct string_table paths;
    struct path *directory; /* in which processes are taken to start */
    bool is_directory_given, has_guessed_directory;
    struct buffer name;
    struct vector spare_openings;
    struct table dealings;
    uint64_t epoch, renames;
    uint64_t calls, skipped, unfinished, unnamed;
    uint64_t lost;                         /* all that omitted_calls.h calls so, and the unreadable lines */
    struct string_table unknown, untraced; /* the names of calls, each with a uint64_t count */
    /* What descriptors stand for when they have no path. Both are special. */
    struct path unnamed_file, memory_file;
    bool has_durations;
    const char *command;
    const struct form *fstat, *copy_source;
};

/* The path is absolute, or starts from the directory. */
struct path *tasks_path(struct tasks *tasks, struct path *directory, const char *text, size_t hint);
/* The parent may be NULL. */
struct task_thread *tasks_start(struct tasks *tasks, struct task_thread *parent, bool is_thread, int64_t time);
void tasks_end(struct tasks *tasks, struct task_thread *thread);

/* NULL if no descriptor could have the number. */
struct slot *slot_of(struct tasks *tasks, struct task_process *process, int64_t fd);
static inline size_t slot_count(const struct task_process *process)
{
    return process->slots.size / sizeof(struct slot);
}

struct opening *opening_make(struct tasks *tasks, struct path *path, int64_t position);
/* Either may be NULL. */
void opening_assign(struct tasks *tasks, struct opening **holder, struct opening *opening);
