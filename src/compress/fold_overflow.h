/* Holds the oldest nodes of a stream that never became part of a loop, once they have left the stack of loop_folding.h.
 * They are kept in two columns, so they take about as much memory as they will in the trace. A zeroed one is empty. */
#pragma once

#include "base/hash_table.h"
#include "compress/column.h"

/* A token or body, and how often it runs. */
struct node {
    uint64_t symbol, count;
};

struct fold_overflow {
    struct column places, counts; /* a place is an index of `symbols` */
    struct vector symbols;
    struct table place_of; /* 1 + the place of each symbol */
};

typedef void node_visitor(void *context, struct node node);

void fold_overflow_add(struct arena *arena, struct fold_overflow *overflow, struct node node);
/* Visits the nodes in order. Reads only the logged state of `arena`. */
void fold_overflow_visit(const struct arena *arena, const struct fold_overflow *overflow, struct arena *spare,
                         node_visitor *visit, void *context);
