#include "compress/times/io_time_extremes.h"

static uint64_t whole_number(double value)
{
    return value > 0 && value < 0x1p62 ? (uint64_t)(value + 0.5) : 0;
}

/* Spreads a time evenly over the slices from `from` to `to`. The last slice takes whatever lies beyond the end. */
static void spread(struct open_rank *rank, double time, double from, double to)
{
    from = from > 0 ? from : 0;
    to = to < IO_SLICES ? to : IO_SLICES;
    if (!(from < to)) {
        rank->slices[IO_SLICES - 1] += whole_number(time);
        return;
    }
    for (size_t slice = (size_t)from; (double)slice < to; slice++) {
        double low = (double)slice > from ? (double)slice : from,
               high = (double)slice + 1 < to ? (double)slice + 1 : to;
        rank->slices[slice] += whole_number(time * (high - low) / (to - from));
    }
}

struct io_extremes io_extremes_of_stream(struct arena *arena, uint64_t rank, const struct timeline *timeline,
                                         struct timeline_clock clock)
{
    struct open_rank *open = ARENA_NEW(arena, struct open_rank, 1);
    double slice = (clock.job_length > 1 ? clock.job_length : 1) / IO_SLICES, total = 0;
    double width = (double)((uint64_t)1 << timeline_shift(timeline)) * clock.nanoseconds_per_tick;
    for (size_t e = 0; e < TIMELINE_BUCKETS; e++) {
        double time = (double)timeline->buckets[e][TIME_IN_IO] * clock.nanoseconds_per_tick;
        double start = clock.start + (double)e * width;
        total += time;
        if (time > 0)
            spread(open, time, start / slice, (start + width) / slice);
    }
    open->rank = rank;
    open->busiest = whole_number(total);
    return (struct io_extremes){.job_length = whole_number(clock.job_length), .open_count = 1, .open = {open}};
}

static bool is_beyond(struct rank_time time, struct rank_time best, double sign)
{
    return sign * time.time > sign * best.time || (time.time == best.time && time.rank < best.rank);
}

static void offer(struct io_extremes *extremes, struct rank_time time)
{
    if (!extremes->has_closed || is_beyond(time, extremes->most, 1))
        extremes->most = time;
    if (!extremes->has_closed || is_beyond(time, extremes->least, -1))
        extremes->least = time;
    extremes->has_closed = true;
}

static void close_rank(struct io_extremes *extremes, const struct open_rank *rank)
{
    double width = (double)extremes->job_length / IO_SLICES, time = 0;
    for (size_t s = 0; s < IO_SLICES; s++)
        time += (double)rank->slices[s] < width ? (double)rank->slices[s] : width;
    offer(extremes, (struct rank_time){rank->rank, time > (double)rank->busiest ? time : (double)rank->busiest});
}

static void add_open(struct io_extremes *extremes, struct open_rank *rank)
{
    struct open_rank *last = extremes->open_count == 0 ? NULL : extremes->open[extremes->open_count - 1];
    if (last != NULL && last->rank == rank->rank) {
        last->busiest = larger(last->busiest, rank->busiest);
        for (size_t s = 0; s < IO_SLICES; s++)
            last->slices[s] += rank->slices[s];
        return;
    }
    if (extremes->open_count == COUNT_OF(extremes->open))
        close_rank(extremes, extremes->open[--extremes->open_count]);
    extremes->open[extremes->open_count++] = rank;
}

struct io_extremes io_extremes_merge(struct io_extremes left, struct io_extremes right)
{
    left.job_length = larger(left.job_length, right.job_length);
    if (right.has_closed) {
        offer(&left, right.most);
        offer(&left, right.least);
    }
    for (size_t i = 0; i < right.open_count; i++)
        add_open(&left, right.open[i]);
    return left;
}

void io_extremes_close(struct io_extremes *extremes)
{
    while (extremes->open_count > 0)
        close_rank(extremes, extremes->open[--extremes->open_count]);
}

void io_extremes_write_open(const struct io_extremes *extremes, struct buffer *out)
{
    write_unsigned(out, extremes->has_closed);
    write_unsigned(out, extremes->job_length);
    write_unsigned(out, extremes->open_count);
    for (size_t i = 0; i < extremes->open_count; i++) {
        write_unsigned(out, extremes->open[i]->rank);
        write_unsigned(out, extremes->open[i]->busiest);
        for (size_t s = 0; s < IO_SLICES; s++)
            write_unsigned(out, extremes->open[i]->slices[s]);
    }
}

void io_extremes_read_open(struct input *input, struct io_extremes *extremes)
{
    extremes->has_closed = read_below(input, 2) != 0;
    extremes->job_length = read_unsigned(input);
    extremes->open_count = read_below(input, COUNT_OF(extremes->open) + 1);
    for (size_t i = 0; i < extremes->open_count; i++) {
        struct open_rank *rank = extremes->open[i] = ARENA_NEW(input->arena, struct open_rank, 1);
        rank->rank = read_below(input, INT64_MAX);
        rank->busiest = read_unsigned(input);
        for (size_t s = 0; s < IO_SLICES; s++)
            rank->slices[s] = read_unsigned(input);
    }
}
