/* Collects the HDF5 datasets and PnetCDF variables of a job: their shapes, and what the job selects from them. */
#pragma once

#include "analyze/diagnose/file_families.h"

/* One dataset name, in all the files of a family. The texts, such as "64x64", describe its first transfer. */
struct dataset {
    const char *name, *dims, *chunk, *selection;
    const struct family *family;
    int64_t type_size;
    struct usage usage;
    double collective, chunk_bytes;
};

struct datasets {
    struct analysis *analysis;
    struct string_table all;
    struct slab_params *params; /* by function */
    struct buffer key;
};

/* The chunks that one transfer touches. If it crosses no chunk boundary, `bytes` is the transfer's own size. */
struct touched_chunks {
    double count, bytes;
};

void datasets_open(struct datasets *datasets, struct analysis *analysis);
/* Adds a transfer that names a dataset, and sets `touched`. */
struct dataset *datasets_note(struct datasets *datasets, const rondo_event *event, const struct file *file,
                              struct touched_chunks *touched);
