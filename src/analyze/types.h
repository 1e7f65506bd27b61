/* The sizes of one rank's MPI datatypes, from the calls that make and use them. */
#ifndef RONDO_ANALYZE_TYPES_H
#define RONDO_ANALYZE_TYPES_H

#include "analyze/analysis.h"
#include "compress/table.h"

struct types {
    struct arena *arena;
    struct table slots;
    uint64_t stream; /* of the latest call */
};

/* For each call with a datatype, in the order of time. */
void types_note(struct types *types, const struct facts *facts, const rondo_call *call);
/* -1 if it is unknown. */
int64_t types_size(const struct types *types, int64_t code);

#endif
