/* Decides which streams share their times. */
#include "compress/column.h"
#include "compress/series.h"
#include "compress/timing.h"

#include <float.h>

enum {
    MEMBERSHIP_BYTES = 1024,
    BUDGET_BYTES = 3072,
    BUDGET_BYTES_PER_TIMER = 16, /* of the largest group, since every token needs its time */
};

/* Shares of a stream's time that may differ within a group: always, and when the budget demands it. */
static const double ALIKE = 0.1, TOLERABLE = 0.35;

static double magnitude(double value)
{
    return value < 0 ? -value : value;
}

/* Sums a token's gaps or durations for each stream, and moves past them. */
static double take_time(const struct group *group, size_t *at, uint32_t token, enum timer_kind kind)
{
    double sum = 0;
    for (; *at < group->timer_count && group->timers[*at].token == token && group->timers[*at].kind == kind; ++*at)
        sum += histogram_total(&group->timers[*at].histogram).sum;
    return sum / (double)group->streams;
}

/* The share of their time that two groups spend on different tokens. */
static double distance_by_token(const struct group *a, const struct group *b)
{
    double apart = 0, total = 1;
    for (size_t i = 0, j = 0; i < a->timer_count || j < b->timer_count;) {
        uint32_t token = (uint32_t)smaller(i < a->timer_count ? a->timers[i].token : UINT32_MAX,
                                           j < b->timer_count ? b->timers[j].token : UINT32_MAX);
        for (enum timer_kind kind = 0; kind < TIMER_KINDS; kind++) {
            double x = take_time(a, &i, token, kind), y = take_time(b, &j, token, kind);
            apart += magnitude(x - y);
            total += x + y;
        }
    }
    return apart / total;
}

/* The same by epoch. Computation weighs more: other ranks wait for it, so averaging it shortens a replay, and the
 * small losses of many joins add up. */
static double distance_by_epoch(const struct group *a, const struct group *b)
{
    enum { COMPUTING_WEIGHT = 16 };
    double apart = 0, total = 1;
    for (size_t e = 0; e < TIMING_EPOCHS; e++) {
        for (size_t m = 0; m <= TIME_IN_IO; m++) {
            double x = a->epochs[e][m] / (double)a->streams, y = b->epochs[e][m] / (double)b->streams;
            apart += magnitude(x - y) * (m == TIME_COMPUTING ? COMPUTING_WEIGHT : 1);
            total += x + y;
        }
    }
    return apart / total;
}

static double distance(const struct group *a, const struct group *b, double limit)
{
    double by_epoch = distance_by_epoch(a, b), by_token = by_epoch > limit ? 0 : distance_by_token(a, b);
    return by_epoch > by_token ? by_epoch : by_token;
}

static uint64_t stream_count(const struct timing *timing)
{
    uint64_t streams = 0;
    for (size_t g = 0; g < timing->group_count; g++)
        streams += timing->groups[g].streams;
    return streams;
}

/* Joins the two most alike groups if they are within `limit`, and updates the `known` entries of `renumbered`. */
static bool join_closest(struct arena *arena, struct timing *timing, double limit, size_t *renumbered, size_t known)
{
    size_t kept = 0, dropped = 0;
    for (size_t b = 1; b < timing->group_count; b++) {
        for (size_t a = 0; a < b; a++) {
            double apart = distance(&timing->groups[a], &timing->groups[b], limit);
            if (apart <= limit) {
                limit = apart;
                kept = a;
                dropped = b;
            }
        }
    }
    if (dropped == 0)
        return false;

    struct group *into = &timing->groups[kept], *from = &timing->groups[dropped];
    struct timer *timers = ARENA_NEW(arena, struct timer, into->timer_count + from->timer_count);
    memcpy(timers, into->timers, into->timer_count * sizeof *timers);
    memcpy(timers + into->timer_count, from->timers, from->timer_count * sizeof *timers);
    into->timers = timers;
    into->timer_count += from->timer_count;
    timing_sort(arena, into);
    into->streams += from->streams;
    for (size_t e = 0; e < TIMING_EPOCHS; e++)
        for (size_t m = 0; m < PACE_CALLS; m++)
            into->epochs[e][m] += from->epochs[e][m];
    for (size_t p = 0; p < TIMING_PHASES; p++) {
        into->phases[p].calls += from->phases[p].calls;
        into->phases[p].gaps += from->phases[p].gaps;
    }
    memmove(from, from + 1, (--timing->group_count - dropped) * sizeof *from);
    for (size_t g = 0; g < known; g++)
        renumbered[g] = renumbered[g] == dropped ? kept : renumbered[g] - (renumbered[g] > dropped);
    return true;
}

static void append_members(struct arena *arena, struct column *column, const struct timing *timing, uint64_t streams,
                           const size_t *renumbered)
{
    struct series members = series_parse(arena, timing->membership);
    struct series_reader reader;
    series_read(arena, &members, &reader);
    while (streams > 0) {
        uint64_t count = series_next_equal(&reader, streams);
        if ((uint64_t)reader.value >= timing->group_count)
            input_damaged(&(struct input){.arena = arena});
        column_append(arena, column, (int64_t)renumbered[reader.value], count);
        streams -= count;
    }
}

static struct slice written(struct arena *arena, const struct column *column)
{
    struct buffer out = {.arena = arena};
    column_write(arena, column, &out);
    return buffer_slice(&out);
}

static void renumber_tokens(struct arena *arena, struct timing *timing, const uint32_t *renumbered)
{
    for (size_t i = 0; i < timing->slow_count; i++)
        timing->slow[i].token = renumbered[timing->slow[i].token];
    for (struct group *group = timing->groups; group < timing->groups + timing->group_count; group++) {
        for (struct timer *timer = group->timers; timer < group->timers + group->timer_count; timer++) {
            timer->token = renumbered[timer->token];
            if (timer->kind == TIMER_GAP && timer->key != 0)
                timer->key = 1 + renumbered[timer->key - 1];
        }
        timing_sort(arena, group);
    }
}

/* Both sides' groups, without their members. */
static struct timing side_by_side(struct arena *arena, const struct timing *left, struct timing *right,
                                  const uint32_t *renumbered, size_t **group_of)
{
    renumber_tokens(arena, right, renumbered);
    struct timing both = *left;
    for (size_t i = 0; i < right->slow_count; i++)
        timing_note_slow(&both, right->slow[i]);
    both.group_count = left->group_count + right->group_count;
    both.groups = ARENA_NEW(arena, struct group, both.group_count);
    memcpy(both.groups, left->groups, left->group_count * sizeof *both.groups);
    memcpy(both.groups + left->group_count, right->groups, right->group_count * sizeof *both.groups);
    *group_of = ARENA_NEW(arena, size_t, both.group_count);
    for (size_t g = 0; g < both.group_count; g++)
        (*group_of)[g] = g;
    return both;
}

static struct slice joint_membership(struct arena *arena, const struct timing *left, const struct timing *right,
                                     const size_t *group_of)
{
    struct column members = {0};
    append_members(arena, &members, left, stream_count(left), group_of);
    append_members(arena, &members, right, stream_count(right), group_of + left->group_count);
    return written(arena, &members);
}

struct timing timing_append(struct arena *arena, struct timing *left, struct timing *right, const uint32_t *renumbered)
{
    if (left->group_count == 0 || right->group_count == 0)
        return *left;
    size_t *group_of;
    struct timing both = side_by_side(arena, left, right, renumbered, &group_of);
    both.membership = joint_membership(arena, left, right, group_of);
    return both;
}

struct timing timing_merge(struct arena *arena, struct timing *left, struct timing *right, const uint32_t *renumbered)
{
    if (left->group_count == 0 || right->group_count == 0)
        return (struct timing){0};
    size_t *group_of, known = left->group_count + right->group_count;
    struct timing merged = side_by_side(arena, left, right, renumbered, &group_of);
    merged.most_io = right->most_io.time > left->most_io.time ? right->most_io : left->most_io;
    merged.least_io = right->least_io.time < left->least_io.time ? right->least_io : left->least_io;
    while (join_closest(arena, &merged, merged.group_count > TIMING_GROUPS ? DBL_MAX : ALIKE, group_of, known))
        continue;
    do
        merged.membership = joint_membership(arena, left, right, group_of);
    while (merged.membership.size > MEMBERSHIP_BYTES && join_closest(arena, &merged, DBL_MAX, group_of, known));
    return merged;
}

static void trim_bins(struct group *group)
{
    double total = 1;
    for (size_t i = 0; i < group->timer_count; i++)
        total += histogram_total(&group->timers[i].histogram).sum;
    for (size_t i = 0; i < group->timer_count; i++) {
        double share = histogram_total(&group->timers[i].histogram).sum / total;
        histogram_shrink(&group->timers[i].histogram, share < 0.002 ? 1 : share < 0.02 ? 3 : HISTOGRAM_BINS);
    }
}

static bool is_over_budget(struct arena *arena, struct timing *timing)
{
    size_t most_timers = 0;
    for (size_t g = 0; g < timing->group_count; g++) {
        trim_bins(&timing->groups[g]);
        most_timers = larger(most_timers, timing->groups[g].timer_count);
    }
    struct buffer out = {.arena = arena};
    timing_write(timing, true, &out);
    return out.size > BUDGET_BYTES + BUDGET_BYTES_PER_TIMER * most_timers;
}

void timing_fit_budget(struct arena *arena, struct timing *timing)
{
    struct timing before = *timing;
    uint64_t streams = stream_count(timing);
    size_t *group_of = ARENA_NEW(arena, size_t, before.group_count);
    for (size_t g = 0; g < before.group_count; g++)
        group_of[g] = g;
    while (is_over_budget(arena, timing) && join_closest(arena, timing, TOLERABLE, group_of, before.group_count))
        continue;
    if (timing->group_count == before.group_count)
        return;
    struct column members = {0};
    append_members(arena, &members, &before, streams, group_of);
    timing->membership = written(arena, &members);
}
