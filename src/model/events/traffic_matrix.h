/* Adds up the point-to-point messages between groups of ranks, and counts messages by size. It takes loops whole and
 * like ranks together. */
#pragma once

#include "model/events/passes.h"

struct traffic_cell {
    double messages, bytes;
};

enum { MESSAGE_SIZES = 12 };

/* Returns the bytes up to which a message is in a class of sizes. The last class also has all larger ones. */
static inline double largest_message_of(size_t size)
{
    return (double)((uint64_t)16 << 2 * size);
}

struct traffic_totals {
    const struct traffic_cell *cells;                           /* a row for each group of senders */
    double messages[MESSAGE_SIZES], collectives[MESSAGE_SIZES]; /* a collective counts once for each member */
};

/* Splits the ranks as group_of_rank() does. The cells are in the lasting arena. */
struct traffic_totals traffic_add_up(struct analysis *analysis, size_t groups);
