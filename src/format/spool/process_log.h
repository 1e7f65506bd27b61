/* The process log is a file in a tree's spool, to which each process appends an event when it starts a program, ends,
 * or has waited for a child. Whoever writes the trace turns the log into rows of the process table. Nothing here uses
 * malloc. */
#pragma once

#include "base/blob.h"
#include "base/hash_table.h"
#include "format/process_table.h"

enum event_kind {
    EVENT_START,      /* the process began, or began another program; `detail` is an enum process_kind */
    EVENT_END,        /* `detail` is one of the ENDING_ values, as it is for the next */
    EVENT_REAPED,     /* its parent has waited for it, and knows only its pid */
    EVENT_JOINED_MPI, /* its calls go to an MPI job's trace */
};

/* In place of a pid, for system(): the child that the parent's main thread started last. */
enum { LATEST_CHILD = INT32_MAX };

struct process_event {
    uint32_t size, checksum; /* both cover the text, which follows */
    uint32_t kind, detail;
    uint64_t time; /* on the monotonic clock */
    uint64_t number, pid;
    uint64_t parent, parent_calls; /* as ROW_PARENT and ROW_STARTED_AFTER or ROW_REAPED_AFTER */
    uint64_t pipes[2];             /* the inodes of a new program's standard input and output, if they are pipes */
};

/* Call this last, when the event is followed by `text_size` bytes. */
void process_event_seal(struct process_event *event, size_t text_size);

struct log_reading {
    struct slice log;
    size_t known;    /* a trace has the events before this offset, so processes without later ones are left out */
    uint64_t origin; /* the job's start, on the monotonic clock */
    /* Returns 1 + the rank that has a process's calls, or 0 if they are not among those being written. */
    uint64_t (*rank_of)(uint64_t number, const void *context);
    const void *context;
    uint64_t owner; /* 1 + the MPI rank whose children the log holds, or 0 */
};

/* Returns the rows in their plain form, or NO_BLOB if memory is short. Damaged events are skipped. */
struct blob process_log_rows(const struct log_reading *reading);
