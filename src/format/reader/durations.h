/* How long a token's calls took in the selected stream, without exact times: the mean of each size class, which is the
 * stream's own or else its group's, and the shares of that for files that have own times. See
 * compress/times/mean_times.h. */
#pragma once

#include "compress/times/mean_times.h"
#include "format/reader/stream_view.h"

/* In seconds. */
struct duration {
    double mean, longest;
};

struct durations {
    size_t token;
    struct duration all; /* also for a size that the recorder did not see */
    size_t class_count;
    struct size_class *classes;
    uint8_t place_of[SIZE_CLASS_COUNT]; /* 1 + each one's among those, or 0 */
    bool differs_by_size;               /* calls must be counted by size class to add up */
    struct file_shares *files;          /* NULL if they are not told apart */
    /* The last answer. */
    uint32_t size_class;
    int64_t row;
    struct duration latest;
};

/* `group` may be NULL. All files are alike, until durations_tell_files_apart(). */
struct durations durations_of_token(struct view *view, const struct group *group, size_t token);
/* Whether that would have anything to do. */
bool durations_have_files(const struct view *view, const struct durations *durations);
/* Goes through the columns of the token's calls, of which there are so many. */
void durations_tell_files_apart(struct view *view, struct durations *durations, uint64_t calls);
/* The seconds of all of them. */
double durations_total(struct view *view, struct durations *durations, uint64_t calls);

/* Cannot fail. */
void durations_look_up(struct durations *durations, uint32_t size_class, int64_t row);

/* `row` is that of the call's first name, and is ignored unless files are told apart. */
ALWAYS_INLINE const struct duration *durations_of_call(struct durations *durations, uint64_t bytes, int64_t row)
{
    if (UNLIKELY(size_class_of(bytes) != durations->size_class || (durations->files != NULL && row != durations->row)))
        durations_look_up(durations, size_class_of(bytes), row);
    return &durations->latest;
}
