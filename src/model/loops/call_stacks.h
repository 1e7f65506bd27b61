/* Turns call sites into stacks of places in the user's own code, outermost first.
 *
 * A site holds only the innermost frames of a deep stack. Its outermost frame is continued with the places that lead to
 * it in all other sites. Calls that are made on one source line share a place. */
#pragma once

#include "base/hash_table.h"
#include "model/loops/listing_options.h"

enum { DEEPEST_STACK = 48 };

/* The texts are safe to print. Equal places, and equal names of functions, have equal addresses. */
struct stack_place {
    const char *function; /* without parameters or outer namespaces; NULL if unknown */
    const char *file;     /* without its directory; NULL if unknown */
    int line;
    const char *address; /* such as "app+0x12ab" */
};

struct call_stack {
    size_t depth, recorded; /* the second: how many of the innermost places are from the site itself */
    const struct stack_place *places[DEEPEST_STACK];
    uint64_t skips; /* bit i is set if places[i] has several callers, so that some frames before it are missing */
    bool is_cut;    /* there may be frames before places[0] */
};

struct call_stacks {
    struct arena *arena;
    const struct listing_options *options;
    struct table frames, sites, places, texts; /* caches */
    struct table callers, calls;               /* by place or function; and the pairs of those and a caller */
};

/* Learns who calls the frames of a site. */
void call_stacks_add(struct call_stacks *stacks, const rondo_site *site);
/* Return whether some site shows a caller of a place, and whether one shows this caller. */
bool call_stacks_has_callers(const struct call_stacks *stacks, const struct stack_place *place);
bool call_stacks_has_caller(const struct call_stacks *stacks, const struct stack_place *place,
                            const struct stack_place *caller);
/* Forgets what call_stacks_add() has learnt. */
void call_stacks_forget(struct call_stacks *stacks);
void call_stacks_find(struct call_stacks *stacks, const rondo_site *site, struct call_stack *stack);
/* Returns the text, escaped for printing. Equal texts have equal addresses. */
const char *call_stacks_intern(struct call_stacks *stacks, const char *text);
