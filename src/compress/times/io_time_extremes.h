/* Finds the ranks that spent the most and the least time in I/O calls, as ranges of streams are merged.
 *
 * Time in which several threads of a rank are in such calls counts once: in each slice of the job, the rank has the sum
 * of its threads' times, up to the slice's length. The first and the last rank of a range may have more streams beyond
 * it, so they keep their slices until they are closed. */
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
    uint64_t busiest; /* the time of one of its streams */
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
/* Both arguments are used up. */
struct io_extremes io_extremes_merge(struct io_extremes left, struct io_extremes right);
/* Once there are no more streams. */
void io_extremes_close(struct io_extremes *extremes);

/* All but `most` and `least`, which are the whole of the final form. */
void io_extremes_write_open(const struct io_extremes *extremes, struct buffer *out);
void io_extremes_read_open(struct input *input, struct io_extremes *extremes);
