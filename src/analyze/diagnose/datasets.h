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
/* Returns the parameters that the functions below read. Those in `drifting` may change from call to call. */
uint32_t datasets_params(const struct datasets *datasets, const struct facts *facts, uint32_t *drifting);
/* These two are the halves of a pass, for transfers that name a dataset. */
struct touched_chunks datasets_follow(const struct datasets *datasets, struct visit *visit,
                                      const struct like_calls *calls);
struct dataset *datasets_add(struct datasets *datasets, const char *name, const struct like_calls *calls,
                             const struct file *file, struct touched_chunks touched);
