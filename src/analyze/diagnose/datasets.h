/* The datasets of HDF5 and the variables of PnetCDF: their shapes, and how the job selects from them. */
#pragma once

#include "analyze/diagnose/file_families.h"

/* One name in all the files of a family. The texts are of its first transfer, such as "64x64". */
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

void datasets_open(struct datasets *datasets, struct analysis *analysis);
/* For a transfer that names one. Sets the bytes of the chunks that it touches, or its own if it cuts across none. */
struct dataset *datasets_note(struct datasets *datasets, const rondo_event *event, const struct file *file,
                              double *chunk_bytes);
