/* Puts a job's journals in the order that their streams have in its trace. */
#ifndef RONDO_FORMAT_ROSTER_H
#define RONDO_FORMAT_ROSTER_H

#include "format/journal.h"

struct roster_entry {
    struct journal_process process;
    uint64_t thread, calls, actor;
    uint64_t child; /* 1 + its place in the tree of a rank's children, whose number is then the rank; else 0 */
    /* Set by roster_sort(). */
    struct journal_process latest; /* of its process's last stretch */
    uint64_t first_actor;          /* of its process, in a tree */
};

struct roster_entry roster_entry_of(const struct arena *image, struct journal_process process);
/* Each item starts with an entry. A tree's processes come in the order of their first calls. */
void roster_sort(struct arena *arena, void *items, size_t count, size_t size, bool is_tree);

#endif
