/* The first pass of an import: threads parse the logs piece by piece, and leave the lines packed in the store. */
#pragma once

#include "convert/strace/log_line.h"
#include "convert/strace/temp_storage.h"

enum { EXCERPT_BYTES = 160 };

/* A packed line comes after its number within the piece. */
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

/* A fork that returned a child. */
struct birth {
    size_t log;
    int64_t parent, child;
    bool is_thread; /* known only if the fork is all on one line */
};

struct unreadable {
    uint64_t count;
    size_t log; /* the rest are of the first */
    const struct piece *piece;
    uint64_t line; /* from 0, within the piece */
    uint64_t order;
    char text[EXCERPT_BYTES];
};

struct logs {
    size_t count;
    struct log *all;
    struct vector births;
    struct unreadable unreadable;
    uint64_t bytes;
};

/* The path "-" is standard input. The result is in the analysis's lasting memory. */
struct logs logs_parse(struct store *store, const char *const *paths, size_t count);
