/* A list of records that is written once and read back in order. Beyond 4 MiB it moves to a temporary file. */
#pragma once

#include "model/events/analysis_context.h"

struct spill {
    struct analysis *analysis;
    struct buffer tail, block;
    FILE *file;
};

struct spill spill_open(struct analysis *analysis);
void spill_add(struct spill *spill, struct slice record);
/* Visits the records in order. `visit` must not add any. */
void spill_visit(struct spill *spill, void (*visit)(struct input *record, void *context), void *context);
/* Opens an unnamed file in TMPDIR, which analysis_close() closes. */
FILE *spill_file(struct analysis *analysis);
