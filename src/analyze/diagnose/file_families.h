/* Collects a job's files, and groups them by directory and by family. A family is the files whose paths differ only in
 * their numbers, such as /out/step#/rank#.h5. */
#pragma once

#include "analyze/diagnose/io_sums.h"
#include "base/command/string_table.h"
#include "model/events/analysis_context.h"

/* Describes a set of paths by the first of them, and by which of its numbers vary. */
struct path_pattern {
    const char *first;
    uint64_t varying; /* a bit for each number in `first` that differs among the paths */
    bool is_mixed;    /* a limit was reached, so this stands for all other names in its directory */
};

struct directory {
    struct path_pattern pattern;
    struct usage usage;
    size_t families;
};

struct family {
    struct path_pattern pattern;
    size_t index;
    struct directory *directory;
    struct usage usage, directions[DIRECTIONS];
    double files, shared_files, opens; /* a shared file is one that several ranks use */
    double erratic;                    /* as in struct access_pattern */
    double first_reads, read_span;     /* bytes that were new to their reader, and the span that all ranks read */
};

struct file {
    const char *path;
    uint64_t hash;
    struct family *family;
    struct usage usage;
    struct vector groups; /* the indexes of the call groups that use it; empty for a file in `overflow` */
    bool is_of_overflow;
    /* Which rows of the views have counted this file already. */
    uint16_t rank_group, first_slice; /* each plus 1, so that 0 means none */
    uint64_t sizes, bandwidths;       /* a bit for each */
    uint64_t *times;                  /* a bit for each time range, allocated once the file is used in a second slice */
    int64_t read_from, read_to;
    int64_t state_rank;       /* 1 + the rank that `state` belongs to */
    struct rank_state *state; /* in the rank's arena */
};

struct files {
    struct analysis *analysis;
    struct string_table all, families, directories;
    struct string_table overflow; /* once `all` is full, the current rank's further files */
    bool has_overflowed;
    struct file none; /* stands in for calls without a file */
    struct buffer key;
};

void files_open(struct files *files, struct analysis *analysis);
void files_begin_rank(struct files *files);
/* Returns the file with this path, which may be NULL, and adds it if it is new. `hint` is the call's token. */
struct file *files_find(struct files *files, const char *path, size_t hint);
/* Counts a file in a usage, if `is_new` says that it has not been counted there. */
void files_count_in(struct usage *usage, const struct file *file, bool is_new);
void files_add_calls(struct files *files, struct file *file, enum io_op op, const struct io_sums *sums,
                     struct thread_id caller);
/* Returns a text such as "/out/step#/rank#.h5". */
const char *pattern_text(struct arena *arena, const struct path_pattern *pattern);
