/* Decodes each call that passes an analysis's filter and records it again. This serves where model/rewrite cannot, and
 * is what the tests hold that against. */
#pragma once

#include "convert/filter/anonymize.h"
#include "model/writer/trace_writer.h"

struct copied_calls {
    uint64_t count;
    bool lacks_mpi_calls;
};

/* Sets up the writer, and leaves it to be saved. `aliases` is NULL if the names stay. */
struct copied_calls copy_each_call(struct analysis *analysis, struct aliases *aliases, struct writer *writer);
