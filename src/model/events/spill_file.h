/* Records that wait to be read again in the same order. Past a few megabytes they go to a temporary file. */
#pragma once

#include "model/events/analysis.h"

struct spill {
    struct analysis *analysis;
    struct buffer tail, block;
    FILE *file;
};

struct spill spill_open(struct analysis *analysis);
void spill_add(struct spill *spill, struct slice record);
/* Nothing may be added meanwhile. */
void spill_visit(struct spill *spill, void (*visit)(struct input *record, void *context), void *context);
/* An unnamed file in TMPDIR, which lasts as long as the analysis. */
FILE *spill_file(struct analysis *analysis);
