/* Finds the ranks that spent the most and the least time in I/O calls, while ranges of streams are merged.
 *
 * Time in which several threads of a rank are in I/O calls counts once. The job is cut into slices, and in each a rank
 * gets the sum of its threads' times, up to the slice's length. The first and last rank of a range may have more
 * streams in another range, so they stay "open" and keep their slices. The ranks between them are "closed". */
#pragma once

#include "base/bytes.h"
#include "compress/times/timeline.h"

enum { IO_SLICES = 256 };

struct rank_time {
    uint64_t rank;
    double time;
};

struct open_rank {
    uint64_t rank;
    uint64_t busiest; /* the greatest I/O time of any one of its streams */
    uint64_t slices[IO_SLICES];
};

/* In nanoseconds. */
struct io_extremes {
    struct rank_time most, least; /* among the closed ranks */
    bool has_closed;
    uint64_t job_length;
    size_t open_count;
    struct open_rank *open[2];
};

struct timeline_clock {
    double nanoseconds_per_tick, start, job_length;
};

struct io_extremes io_extremes_of_stream(struct arena *arena, uint64_t rank, const struct timeline *timeline,
                                         struct timeline_clock clock);
/* This consumes both arguments. */
struct io_extremes io_extremes_merge(struct io_extremes left, struct io_extremes right);
/* Closes the open ranks. Call it once all streams have been merged. */
void io_extremes_close(struct io_extremes *extremes);

/* These write and read the members that only a merge needs. The final form has only `most` and `least`. */
void io_extremes_write_open(const struct io_extremes *extremes, struct buffer *out);
void io_extremes_read_open(struct input *input, struct io_extremes *extremes);
