/* Works out the sizes of one rank's MPI datatypes, from the calls that create and use them. */
#pragma once

#include "base/hash_table.h"
#include "model/events/analysis_context.h"

struct types {
    struct arena *arena;
    struct table slots;
    uint64_t stream; /* of the latest call */
};

/* Call this for each call that has a datatype, in order of time. */
void types_track(struct types *types, const struct facts *facts, const rondo_call *call);
/* Returns the size in bytes of a datatype slot or predefined datatype, or -1 if it is unknown. */
int64_t types_size(const struct types *types, int64_t code);
