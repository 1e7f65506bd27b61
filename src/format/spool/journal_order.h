/* Puts a job's journals in the order that their streams have in its trace. */
#pragma once

#include "format/spool/journal.h"

struct journal_key {
    struct journal_process process;
    uint64_t thread, calls, stream_id;
    uint64_t child; /* for a rank's child: 1 + its number among the children, and process.number is the rank */
    /* Set by journal_keys_sort(). */
    struct journal_process latest; /* of its process's last stretch */
    uint64_t first_id;             /* in a tree: the lowest id among its process's streams that have calls */
};

struct journal_key journal_key_of(const struct arena *image, struct journal_process process);
/* Each item must start with a struct journal_key. A tree's processes are put in the order of their first calls. */
void journal_keys_sort(struct arena *arena, void *items, size_t count, size_t size, bool is_tree);
