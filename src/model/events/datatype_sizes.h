/* The sizes of one rank's MPI datatypes, from the calls that make and use them. */
#pragma once

#include "base/hash_table.h"
#include "model/events/analysis.h"

struct types {
    struct arena *arena;
    struct table slots;
    uint64_t stream; /* of the latest call */
};

/* For each call with a datatype, in the order of time. */
void types_note(struct types *types, const struct facts *facts, const rondo_call *call);
/* -1 if it is unknown. */
int64_t types_size(const struct types *types, int64_t code);
