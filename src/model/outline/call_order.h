/* The calls of a stream in their true order, with regular loops taken whole.
 *
 * Of such a loop, the order has some plain rounds, and then one round whose calls stand for all further rounds. So a
 * rise in `count` from one call to the next starts such a round, and a fall ends it. */
#pragma once

#include "model/loops/stream_profile.h"

/* The sizes of some calls. */
struct sizes {
    double total, least, most;
};

/* What an entry of the order refers to. Many entries share one. */
struct ordered_call {
    struct symbol_profile *token;
    double count;
    struct sizes sizes; /* the total is for one entry */
    double entries;
    uint64_t key; /* a hash of the token, the count and the size */

    /* call_tree_build() sets these. */
    struct call_node *leaf;
    bool is_outer;
    const struct ordered_call *previous; /* the latest outer call before it, or NULL */
    uint64_t context;                    /* a hash of the leaf and the token */
    double cost, gaps;                   /* of one entry */
};

/* A zeroed one is empty. */
struct call_order {
    bool is_known;
    size_t count, room;
    ref *entries; /* into the arena of the profile's view */
    rondo_cursor *cursor;
    struct visit *visit;
};

/* Reads the calls that a profile shows. The order stays unknown if too many must be read one by one. */
void call_order_read(struct call_order *order, struct profile *profile);
/* Empties the order. It must be called even after an arena has failed. */
void call_order_close(struct call_order *order);

/* `sizes` are those of no calls if `is_first`. */
static inline void add_sizes(struct sizes *sizes, bool is_first, struct sizes more, double times)
{
    sizes->total += more.total * times;
    sizes->least = is_first || more.least < sizes->least ? more.least : sizes->least;
    sizes->most = more.most > sizes->most ? more.most : sizes->most;
}
