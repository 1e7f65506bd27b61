/* Turns logs of strace into the trace of a process tree. */
#pragma once

#include "convert/strace/omitted_calls.h"
#include "convert/strace/parse_logs.h"

struct imported {
    uint64_t lines, calls, skipped, unfinished, processes;
    size_t trace_bytes;
    uint64_t unreadable;
    const char *first_unreadable;               /* "LOG:LINE: TEXT", or NULL */
    bool has_durations, has_times, has_orphans; /* as in merge_logs.h */
    const char *guessed_directory;              /* if a relative path was taken to start there */
    uint64_t unnamed, lost;                     /* these and the rest as in omitted_calls.h */
    struct omitted unknown, untraced;
};

/* The analysis needs no trace. `directory` is where the job was started, or NULL to use the current one. */
struct imported strace_import(struct analysis *analysis, const char *const *logs, size_t count, const char *directory,
                              const char *path);
