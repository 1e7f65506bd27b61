/* The first pass of an import. Threads parse the logs in pieces of about 128 KiB, and save each piece's parsed lines in
 * the temporary file. */
#pragma once

#include "convert/strace/log_line.h"
#include "convert/strace/temp_storage.h"

enum { EXCERPT_BYTES = 160 };

/* A piece of a log. In its block, each packed line is preceded by its line number within the piece. */
struct piece {
    struct piece *next;
    struct block block;
    uint64_t lines, readable;
    enum log_clock clock;
    int64_t first_time;
    bool has_pids, has_fractions;
};

struct log {
    const char *path;
    struct piece *first, *last;
};

/* A fork or clone that returned a child's pid. */
struct fork_result {
    size_t log;
    int64_t parent, child;
    bool is_thread; /* known only if the fork is all on one line */
};

struct unreadable {
    uint64_t count;
    size_t log; /* this and the following fields describe the first such line */
    const struct piece *piece;
    uint64_t line; /* from 0, within the piece */
    uint64_t order;
    char text[EXCERPT_BYTES];
};

struct logs {
    size_t count;
    struct log *all;
    struct vector forks;
    struct unreadable unreadable;
    uint64_t bytes;
};

/* The path "-" means standard input. The result is allocated in analysis->lasting. */
struct logs logs_parse(struct store *store, const char *const *paths, size_t count);
