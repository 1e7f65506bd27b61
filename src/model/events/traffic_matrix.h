/* Adds up the point-to-point messages between groups of ranks, taking loops whole and like ranks together. */
#pragma once

#include "model/events/passes.h"

struct traffic_cell {
    double messages, bytes;
};

/* Splits the ranks as group_of_rank() does. Returns a row for each group of senders, in the lasting arena. */
const struct traffic_cell *traffic_matrix(struct analysis *analysis, size_t groups);
