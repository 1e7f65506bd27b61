/* Groups like steps and like files, so that a table or a graph of a long workflow stays readable. */
#pragma once

#include "analyze/flow/flow.h"

/* One step, or steps with the same command but for its numbers, or with the same program. */
struct step_group {
    const struct flow_step *first, *last;
    const char *label; /* "3 lmp", "4,9 tar" or "4..1003 cp" */
    size_t count, failures, depth;
    double start, end, seconds;
    struct flow_totals totals;
    bool is_on_chain;
};

/* Files that the same groups of steps wrote, and the same groups read. */
struct file_group {
    struct vector files;               /* pointers */
    struct vector users[DIRECTIONS];   /* size_t: groups of steps */
    struct vector amounts[DIRECTIONS]; /* double: the bytes of each of those */
    const char *label;
    double size, start[DIRECTIONS], end[DIRECTIONS];
    size_t gone;
    bool is_passed_on;
};

struct flow_groups {
    size_t step_count, file_count;
    struct step_group *steps;
    size_t *of_step;          /* by id */
    struct file_group *files; /* those passed on first, then outputs, then inputs; each kind by size */
    const char *directory;    /* that the labels of files are relative to, or "" */
};

/* Returns 0 for files that are passed on, 1 for other outputs, and 2 for inputs. */
static inline int file_group_kind(const struct file_group *group)
{
    return group->is_passed_on ? 0 : group->users[OP_WRITE].count > 0 ? 1 : 2;
}

/* Returns the path without the directory, if it lies in that. */
const char *relative_to(const char *directory, const char *path);
/* Groups as little as it takes to get down to these numbers. There may still be more. */
struct flow_groups flow_group(const struct flow *flow, size_t most_steps, size_t most_files);
/* "3 lmp, 4 python3", or "" */
const char *users_in_words(const struct flow *flow, const struct flow_groups *groups, const struct file_group *files,
                           enum io_op op);
/* "step 3 (lmp)", or "steps 3, 4 and 9 (lmp, tar)". The steps must be in order. */
const char *steps_in_words(const struct flow *flow, struct flow_step *const *steps, size_t count);
/* The files' paths, with # for numbers that differ. */
const char *files_in_brief(const struct flow *flow, struct flow_file *const *files, size_t count);
/* "0", "signal 9", "untraced" and so on, or "" if nothing is known. */
const char *status_in_words(const struct flow *flow, const struct step_group *group);
/* From the first start to the last end. */
double flow_seconds(const struct flow *flow);
