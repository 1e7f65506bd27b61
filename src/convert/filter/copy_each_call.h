/* Decodes each call that passes an analysis's filter and records it again. This serves where model/rewrite cannot, and
 * is what the tests hold that against. */
#pragma once

#include "convert/filter/anonymize.h"
#include "model/writer/trace_writer.h"

/* The calls of one stream from position `first` up to `end`. */
struct call_range {
    uint64_t first, end;
    double start, estimate; /* of the first: when it is to begin, and when the cursor says that it did */
};

/* A part of a process tree's trace. Its containers are in the analysis's lasting arena. */
struct call_ranges {
    struct vector ranks;                  /* int64_t: those with a range, which the copy numbers anew */
    struct table by_stream, by_stream_id; /* refs of struct call_range */
    double start, seconds;
};

struct copied_calls {
    uint64_t count;
    bool lacks_mpi_calls;
};

/* Sets up the writer, and leaves it to be saved. `aliases` is NULL if the names stay. */
struct copied_calls copy_each_call(struct analysis *analysis, struct aliases *aliases, const struct call_ranges *ranges,
                                   struct writer *writer);
