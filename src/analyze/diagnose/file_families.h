/* A job's files, grouped in families whose names differ only in their numbers, and in directories. */
#pragma once

#include "analyze/diagnose/io_totals.h"
#include "base/command/string_table.h"
#include "model/events/analysis.h"

/* Names that are alike, with the first of them. */
struct likeness {
    const char *first;
    uint64_t varying; /* a bit for each number in it that is not the same in all */
    bool is_mixed;    /* it stands for whatever else is in its directory */
};

struct directory {
    struct likeness likeness;
    struct usage usage;
    size_t families;
};

struct family {
    struct likeness likeness;
    size_t index;
    struct directory *directory;
    struct usage usage, directions[DIRECTIONS];
    double files, shared_files, opens; /* a shared file is one that several ranks use */
    double erratic;                    /* as in access_patterns.h */
    double first_reads, read_span;     /* bytes that were new to their reader, and that any rank read */
};

struct file {
    const char *path;
    uint64_t hash;
    struct family *family;
    struct usage usage;
    struct vector cells; /* the indexes of those with calls on it; not for a file of the overflow */
    bool is_of_overflow;
    /* The groups that have counted it. */
    uint16_t rank_group, first_slice; /* each plus 1 */
    uint64_t sizes, bandwidths;       /* a bit for each */
    uint64_t *times;                  /* the same, once it is in a second slice */
    int64_t read_from, read_to;
    int64_t visitor;     /* 1 + the rank that `visit` is of */
    struct visit *visit; /* in the rank's arena */
};

struct files {
    struct analysis *analysis;
    struct string_table all, families, directories;
    struct string_table overflow; /* the current rank's, once there are too many to keep */
    bool has_overflowed;
    struct file none; /* for calls without one */
    struct buffer key;
};

void files_open(struct files *files, struct analysis *analysis);
void files_begin_rank(struct files *files);
/* Adds the file if it is new. The path may be NULL. */
struct file *files_find(struct files *files, const char *path, size_t hint);
/* Counts a file among those of a group, unless that has been done. */
void files_count_in(struct usage *usage, const struct file *file, bool is_new);
void files_add_load(struct files *files, struct file *file, enum deed deed, const struct load *load, struct doer doer);
/* Such as "/out/step#/rank#.h5". */
const char *likeness_text(struct arena *arena, const struct likeness *likeness);
