/* Puts a job's journals in the order that their streams have in its trace. */
#pragma once

#include "format/spool/journal.h"

struct journal_key {
    struct journal_process process;
    uint64_t thread, calls, stream_id;
    uint64_t child; /* 1 + its place in the tree of a rank's children, whose number is then the rank; else 0 */
    /* Set by journal_keys_sort(). */
    struct journal_process latest; /* of its process's last stretch */
    uint64_t first_id;             /* of its process, in a tree */
};

struct journal_key journal_key_of(const struct arena *image, struct journal_process process);
/* Each item starts with an entry. A tree's processes come in the order of their first calls. */
void journal_keys_sort(struct arena *arena, void *items, size_t count, size_t size, bool is_tree);
