/* The layout of a spool, where a running job keeps its journals. The tracer, the saver and `rondo recover` share it,
 * and docs/design.md says how they use it. A "live spool" is one job's private directory on one node,
 * rondo.NUMBER.spool:
 *
 *     head                         describes the job. Each of its processes holds a shared lock on this file
 *     RUN.PROCESS.STRETCH.THREAD   a journal
 *     RUN.RANK.children            a link to the live spool of a rank's children
 *     RUN.processes                the process log of a tree; see process_log.h
 *     RUN.NUMBER.late              sections that are still to be added to the trace
 *
 * A "copy", RUN.NODE.FINAL.copy, holds all the journals and sections of a live spool in one file. Nothing here uses
 * malloc(), or makes a call that a tracer would see. */
#pragma once

#include "format/spool/journal.h"

#define SPOOL_SUFFIX ".spool"
#define SPOOL_HEAD "head"
#define SPOOL_PROCESS_LOG ".processes"
#define SPOOL_HEAD_MAGIC 0x646165686c6f6f89U
#define SPOOL_COPY_MAGIC 0x79706f636c6f6f89U

enum { SPOOL_PATH_ROOM = PATH_MAX - 128, SPOOL_EXPECTED = 64 };

struct spool_head {
    _Atomic uint64_t magic; /* set once the rest is valid */
    uint64_t layout;
    uint64_t node;                    /* distinguishes it from the job's other live spools */
    uint32_t is_in_user_spool;        /* it is in RONDO_SPOOL, so it stays for a while after it has been saved */
    uint32_t made_base;               /* the job made that directory */
    uint32_t copies_go_to_user_spool; /* copies go to RONDO_SPOOL */
    uint32_t first_copy;              /* seconds until the first copy */
    _Atomic uint32_t is_written;      /* the trace is written, so the journals hold only later calls */
    _Atomic uint32_t is_discarded;    /* it was removed because nothing in it was needed any more */
    _Atomic uint32_t is_for_rank;     /* it is for a rank's children, and `node_spool` links to it */
    _Atomic uint32_t copies_asked, copies_given; /* see sigterm_handler.h */
    _Atomic int32_t expected[SPOOL_EXPECTED];    /* pids that are starting a program which has not joined yet */
    struct journal_job job;
    char node_spool[SPOOL_PATH_ROOM];
    /* Directories for the last copy, and for those of the running job. Either may be empty. */
    char final_place[SPOOL_PATH_ROOM], interim_place[SPOOL_PATH_ROOM];
};

struct copy_head {
    uint64_t magic, layout;
    uint64_t time;     /* in nanoseconds since 1970 */
    uint32_t is_final; /* all the job's processes on the node had ended */
    uint32_t is_written;
    struct journal_job job;
};

enum spool_entry {
    ENTRY_OTHER,
    ENTRY_JOURNAL,
    ENTRY_LATE,
    ENTRY_PROCESS_LOG,
    ENTRY_CHILDREN,
    ENTRY_COPY,
    ENTRY_LIVE_SPOOL
};

/* In a copy, this comes before the bytes of each file. */
struct copy_item {
    uint64_t entry;
    uint64_t parent; /* 1 + the rank whose child wrote it, or 0 */
    uint64_t size;
};

struct spool_walk {
    void (*visit)(const char *path, enum spool_entry entry, uint64_t parent, void *context);
    void *context;
};

/* Visits a directory's entries, and after each link the entries of that rank's children. Returns 0 or an errno. */
int spool_walk(const char *directory, struct spool_walk walk);
size_t spool_count(const char *directory, enum spool_entry entry);
bool spool_holds_calls(const char *directory);
/* These return false unless this build of Rondo wrote the file. */
bool spool_read_head(const char *directory, struct spool_head *head);
bool spool_read_copy_head(int fd, struct copy_head *head);
/* Opens the head and calls flock() on it. Returns the file descriptor, or -1. */
int spool_lock(const char *directory, int operation);
/* Returns whether a program has still to join, or a rank's child is running. The caller holds the exclusive lock. */
bool spool_expects_process(const char *directory);
bool spool_is_running(const char *directory);
/* Removes a live spool, with the spools of its ranks' children. */
void spool_remove_directory(const char *directory);
/* The same, and also removes RONDO_SPOOL if the job made that directory and it is empty. */
void spool_remove_whole(const char *directory, const struct spool_head *head);

/* The directories that live spools are made in, best first. The list ends with NULL. */
extern const char *const SPOOL_BASES[];
/* Gives the directory for copies of the user's running jobs, from $XDG_STATE_HOME and $HOME, or "" if there is none. */
void spool_interim_root(const char *state_home, const char *home, char root[SPOOL_PATH_ROOM]);
/* Returns whether a file may grow by `size` and leave the job enough of its file system. Sets errno if not. */
bool spool_leaves_room(int fd, size_t size);
/* Returns 1 + the start time of a process, which tells it from a later process with its pid. Returns 0 if it has ended,
 * and 1 if it exists but /proc does not give the time. */
uint64_t process_start_time(uint64_t pid);
