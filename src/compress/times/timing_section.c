#include "compress/times/timing_section.h"

#include "base/sort.h"
#include "compress/series.h"
#include "compress/times/minor_timers.h"

enum { FINAL_BITS = 8, TIMELINE_BITS = 4, MERGING_BITS = 36 };

/* The form of what follows the pace. A file always has the final form. */
enum ending { ENDING_FINAL, ENDING_MERGING, ENDINGS };

double timing_bucket_width(double job_nanoseconds)
{
    double width = 1 << 20;
    while (width * TIMING_BUCKETS <= job_nanoseconds)
        width *= 2;
    return width;
}

static int compare_timers(const void *left, const void *right)
{
    const struct timer *a = left, *b = right;
    if (a->token != b->token)
        return compare_numbers(a->token, b->token);
    return a->kind != b->kind ? compare_numbers(a->kind, b->kind) : compare_numbers(a->key, b->key);
}

/* Most timers keep their order when tokens are renumbered. This sets aside only the others, and returns their number.
 */
static size_t take_unordered(struct arena *arena, struct group *group, struct vector *aside)
{
    struct timer *timers = group->timers;
    size_t kept = 0;
    for (size_t i = 0; i < group->timer_count; i++) {
        while (kept > 0 && compare_timers(&timers[kept - 1], &timers[i]) >= 0)
            *VECTOR_PUSH(arena, aside, struct timer) = timers[--kept];
        timers[kept++] = timers[i];
    }
    group->timer_count = kept;
    return aside->count;
}

void timing_sort(struct arena *arena, struct group *group)
{
    struct vector aside = {0};
    size_t end = group->timer_count, left = take_unordered(arena, group, &aside), kept = 0;
    if (left == 0)
        return;
    struct timer *timers = group->timers, *others = VECTOR_ITEMS(arena, &aside, struct timer);
    sort_items(arena, others, left, sizeof *others, compare_timers);
    for (size_t ordered = group->timer_count; left > 0;) {
        struct timer *to = &timers[ordered + left - 1];
        *to = ordered > 0 && compare_timers(&timers[ordered - 1], &others[left - 1]) > 0 ? timers[--ordered]
                                                                                         : others[--left];
    }
    for (size_t i = 0; i < end; i++) {
        if (kept > 0 && compare_timers(&timers[kept - 1], &timers[i]) == 0)
            histogram_merge(arena, &timers[kept - 1].histogram, &timers[i].histogram);
        else
            timers[kept++] = timers[i];
    }
    group->timer_count = kept;
}

/* Joins the timers that both groups have, and returns how many only `from` has. */
static size_t join_shared(struct arena *arena, struct group *into, const struct group *from)
{
    size_t others = 0;
    for (size_t i = 0, j = 0; j < from->timer_count;) {
        int order = i == into->timer_count ? 1 : compare_timers(&into->timers[i], &from->timers[j]);
        if (order == 0)
            histogram_merge(arena, &into->timers[i].histogram, &from->timers[j].histogram);
        others += order > 0;
        i += order <= 0;
        j += order >= 0;
    }
    return others;
}

static void add_unshared(struct group *into, const struct group *from, struct timer *all)
{
    size_t count = 0;
    for (size_t i = 0, j = 0; i < into->timer_count || j < from->timer_count;) {
        int order = i == into->timer_count   ? 1
                    : j == from->timer_count ? -1
                                             : compare_timers(&into->timers[i], &from->timers[j]);
        all[count++] = order <= 0 ? into->timers[i] : from->timers[j];
        i += order <= 0;
        j += order >= 0;
    }
    into->timers = all;
    into->timer_count = count;
}

double group_time(const struct group *group)
{
    double total = 1;
    for (size_t i = 0; i < group->timer_count; i++)
        total += histogram_total(&group->timers[i].histogram).sum;
    return total;
}

void group_add(struct arena *arena, struct group *into, const struct group *from)
{
    size_t others = join_shared(arena, into, from);
    if (others > 0)
        add_unshared(into, from, ARENA_NEW(arena, struct timer, into->timer_count + others));
    into->streams += from->streams;
    for (size_t e = 0; e < TIMING_BUCKETS; e++)
        for (size_t m = 0; m < PACE_CALLS; m++)
            into->buckets[e][m] += from->buckets[e][m];
}

const struct timer *timing_find(const struct group *group, size_t token, size_t *count)
{
    size_t low = FIRST_INDEX_WHERE(i, 0, group->timer_count, group->timers[i].token >= token);
    for (*count = 0; low + *count < group->timer_count && group->timers[low + *count].token == token;)
        ++*count;
    return &group->timers[low];
}

void timing_note_slow(struct timing *timing, struct slow_call call)
{
    size_t at = timing->slow_count;
    timing->slow_count += at < TIMING_SLOW_CALLS;
    for (; at > 0 && timing->slow[at - 1].duration < call.duration; at--)
        if (at < TIMING_SLOW_CALLS)
            timing->slow[at] = timing->slow[at - 1];
    if (at < TIMING_SLOW_CALLS)
        timing->slow[at] = call;
}

static void write_group(const struct group *group, bool final, struct buffer *out)
{
    write_unsigned(out, group->streams);
    write_unsigned(out, group->timer_count);
    uint32_t token = 0;
    for (size_t i = 0; i < group->timer_count; i++) {
        const struct timer *timer = &group->timers[i];
        write_unsigned(out, (uint64_t)(timer->token - token) << 2 | timer->kind);
        write_unsigned(out, timer->key);
        histogram_write(&timer->histogram, final ? FINAL_BITS : MERGING_BITS, out);
        token = timer->token;
    }
    for (size_t m = 0; m < PACE_CALLS; m++)
        for (size_t e = 0; e < TIMING_BUCKETS; e++)
            write_rounded(out, group->buckets[e][m], final ? TIMELINE_BITS : MERGING_BITS);
}

static void read_group(struct input *input, size_t entities, struct group *group)
{
    group->streams = read_unsigned(input);
    group->timer_count = read_count(input);
    group->timers = ARENA_NEW(input->arena, struct timer, group->timer_count);
    uint64_t token = 0;
    for (size_t i = 0; i < group->timer_count; i++) {
        struct timer *timer = &group->timers[i];
        uint64_t head = read_unsigned(input);
        token += head >> 2;
        if (token >= entities || (head & 3) >= TIMER_KINDS)
            input_damaged(input);
        timer->token = (uint32_t)token;
        timer->kind = (enum timer_kind)(head & 3);
        timer->key = (uint32_t)read_below(input, timer->kind == TIMER_GAP ? entities + 1 : SIZE_CLASS_COUNT);
        timer->histogram = histogram_read(input);
    }
    for (size_t m = 0; m < PACE_CALLS; m++)
        for (size_t e = 0; e < TIMING_BUCKETS; e++)
            group->buckets[e][m] = read_rounded(input);
}

static void write_rank_time(struct buffer *out, struct rank_time value, unsigned bits)
{
    write_unsigned(out, value.rank);
    write_rounded(out, value.time, bits);
}

static struct rank_time read_rank_time(struct input *input)
{
    struct rank_time value = {.rank = read_below(input, INT64_MAX)};
    value.time = read_rounded(input);
    return value;
}

void timing_write(const struct timing *timing, bool final, struct buffer *out)
{
    if (timing->group_count == 0)
        return;
    unsigned bits = final ? 2 * FINAL_BITS : MERGING_BITS;
    write_unsigned(out, timing->group_count);
    write_bytes(out, timing->membership.data, timing->membership.size);
    write_rounded(out, timing->bucket_width, 1);
    write_rank_time(out, timing->io.most, bits);
    write_rank_time(out, timing->io.least, bits);
    write_unsigned(out, timing->slow_count);
    for (size_t i = 0; i < timing->slow_count; i++) {
        write_unsigned(out, timing->slow[i].token);
        write_rank_time(out, (struct rank_time){timing->slow[i].rank, timing->slow[i].duration}, bits);
        write_rounded(out, timing->slow[i].start, bits);
    }
    for (size_t g = 0; g < timing->group_count; g++)
        write_group(&timing->groups[g], final, out);
    pace_write(&timing->pace, final, out);
    write_unsigned(out, final ? ENDING_FINAL : ENDING_MERGING);
    mean_times_write(&timing->means, final, out);
    if (!final)
        io_extremes_write_open(&timing->io, out);
    write_bytes(out, timing->minor.data, timing->minor.size);
}

struct timing timing_parse(struct arena *arena, struct slice bytes, const struct calls_section *calls)
{
    size_t entities = calls->entity_count;
    struct timing timing = {0};
    if (bytes.size == 0)
        return timing;
    struct input input = input_of(arena, bytes);
    timing.group_count = read_count(&input);
    timing.membership = series_skip(&input);
    timing.bucket_width = read_rounded(&input);
    timing.io.most = read_rank_time(&input);
    timing.io.least = read_rank_time(&input);
    timing.slow_count = read_below(&input, TIMING_SLOW_CALLS + 1);
    for (size_t i = 0; i < timing.slow_count; i++) {
        uint32_t token = (uint32_t)read_below(&input, entities);
        struct rank_time call = read_rank_time(&input);
        timing.slow[i] = (struct slow_call){token, call.rank, read_rounded(&input), call.time};
    }
    timing.groups = ARENA_NEW(arena, struct group, timing.group_count);
    for (size_t g = 0; g < timing.group_count; g++)
        read_group(&input, entities, &timing.groups[g]);
    timing.pace = pace_read(&input, entities);
    if (input.at == input.end)
        return timing;
    bool final = read_below(&input, ENDINGS) == ENDING_FINAL;
    timing.means = mean_times_read(&input, final, entities);
    if (!final)
        io_extremes_read_open(&input, &timing.io);
    timing.minor = read_bytes(&input, (uint64_t)(input.end - input.at));
    if (timing.minor.size > 0)
        minor_timers_restore(arena, &timing, calls);
    return timing;
}
