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
    double first_reads, read_span;     /* bytes that were new to their reader, and their span over all ranks */
};

struct file {
    const char *path;
    /* It may stand for the like files of several rounds of a loop, which were used from `from` to `to`, and for those
     * of several ranks. `path` and `usage` are then those of one file, and it has no hash. */
    uint64_t hash, rounds, ranks;
    double from, to;
    struct family *family;
    struct usage usage;
    struct vector groups; /* the indexes of the call groups that use it; empty for most once there is an overflow */
    bool is_of_overflow;
    /* Which rows of the views have counted this file already. */
    uint16_t first_group, first_slice; /* of ranks and of time; each plus 1, so that 0 means none */
    uint64_t sizes, bandwidths;        /* a bit for each */
    uint64_t *rank_groups, *times;     /* a bit for each, allocated once the file is used in a second */
    int64_t listed_rank;               /* 1 + the last rank whose list of files has it */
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
/* Makes a file stand for all that some calls use. */
void files_take_together(struct file *file, const struct like_calls *calls);

static inline double file_count(const struct file *file)
{
    return (double)file->rounds * (double)file->ranks;
}

/* Counts a file in a usage, or that many of those that it stands for. */
void files_count_in(struct usage *usage, const struct file *file, double count);
void files_add_calls(struct files *files, struct file *file, enum io_op op, const struct io_sums *sums,
                     struct callers callers);
/* Returns the path, and says so if the file stands for others. */
const char *file_in_words(struct arena *arena, const struct file *file);
/* Returns a text such as "/out/step#/rank#.h5". */
const char *pattern_text(struct arena *arena, const struct path_pattern *pattern);
