/* Turns logs of strace into the trace of a process tree, in three passes: parse_logs.h parses the lines, merge_logs.h
 * follows them in order of time, and write_streams.h compresses each thread's calls. */
#pragma once

#include "convert/strace/omitted_calls.h"
#include "convert/strace/parse_logs.h"

struct imported {
    uint64_t lines, calls, skipped, unfinished, processes;
    size_t trace_bytes;
    uint64_t unreadable;
    const char *first_unreadable;               /* "LOG:LINE: TEXT", or NULL */
    bool has_durations, has_times, has_orphans; /* as in merge_logs.h */
    const char *guessed_directory;              /* where relative paths were assumed to start, or NULL */
    uint64_t unnamed, lost;                     /* omitted_calls.h explains these and the next two */
    struct omitted unknown, untraced;
};

/* Writes the trace to `path`. The analysis needs no trace of its own. `directory` is where the job was started, or NULL
 * to assume the current directory. */
struct imported strace_import(struct analysis *analysis, const char *const *logs, size_t count, const char *directory,
                              const char *path);
