/* Estimates how long a token's calls took in the selected stream, for a trace without exact times. A call gets the mean
 * of its size class, from the stream or else from its group, scaled for its file. See compress/times/mean_times.h. */
#pragma once

#include "compress/times/mean_times.h"
#include "format/reader/stream_view.h"

/* In seconds. */
struct duration {
    double mean, longest;
};

struct durations {
    size_t token;
    struct duration all; /* over all size classes; also used for a size that the recorder did not see */
    size_t class_count;
    struct size_class *classes;
    uint8_t place_of[SIZE_CLASS_COUNT]; /* by size class: 1 + its index in `classes`, or 0 */
    bool differs_by_size;               /* a total needs the number of calls in each size class */
    struct file_shares *files;          /* NULL unless files are told apart */
    /* The last lookup and its result. */
    uint32_t size_class;
    int64_t row;
    struct duration latest;
};

/* `group` may be NULL. The result treats all files alike until durations_tell_files_apart() is called. */
struct durations durations_of_token(struct view *view, const struct group *group, size_t token);
/* Returns whether any of the token's files has a mean time of its own. */
bool durations_have_files(const struct view *view, const struct durations *durations);
/* Counts the calls on each file, so that lookups can use the files' mean times. The token has `calls` calls. */
void durations_tell_files_apart(struct view *view, struct durations *durations, uint64_t calls);
/* Returns the total seconds of the token's `calls` calls. */
double durations_total(struct view *view, struct durations *durations, uint64_t calls);

/* The slow path of durations_of_call(). It never fails the arena. */
void durations_look_up(struct durations *durations, uint32_t size_class, int64_t row);

/* `row` is that of the call's first name, and is ignored unless files are told apart. */
ALWAYS_INLINE const struct duration *durations_of_call(struct durations *durations, uint64_t bytes, int64_t row)
{
    if (UNLIKELY(size_class_of(bytes) != durations->size_class || (durations->files != NULL && row != durations->row)))
        durations_look_up(durations, size_class_of(bytes), row);
    return &durations->latest;
}
