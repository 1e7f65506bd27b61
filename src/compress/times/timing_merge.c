/* Merges timing sections (see timing_section.h): decides which streams share a group, within a size budget. */
#include "base/sort.h"
#include "compress/column.h"
#include "compress/times/log_scale.h"
#include "compress/times/minor_timers.h"
#include "compress/times/timing_section.h"

#include <float.h>

enum {
    MEMBERSHIP_BYTES = 1024,
    PACE_BYTES = 1024,
    MODEST_BYTES = 2048,
    BUDGET_BYTES = 2048,
    BUDGET_BYTES_PER_TIMER = 16, /* of the largest group, since every token needs its time */
};

/* Shares of a stream's time that may differ within a group: always, and when the budget demands it. */
static const double ALIKE = 0.1, TOLERABLE = 0.35;

static const double NEGLIGIBLE = 0.002;

/* Returns the time of a token's gaps or durations for one stream of the group, and moves `at` past those timers. */
static double take_time(const struct group *group, size_t *at, uint32_t token, enum timer_kind kind)
{
    double sum = 0;
    for (; *at < group->timer_count && group->timers[*at].token == token && group->timers[*at].kind == kind; ++*at)
        sum += histogram_total(&group->timers[*at].histogram).sum;
    return sum / (double)group->streams;
}

/* Returns the share of their time that two groups spend on different tokens. */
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

/* Returns the share of their time that two groups spend differently within the time buckets. */
static double distance_by_bucket(const struct group *a, const struct group *b)
{
    double apart = 0, total = 1, a_share = 1 / (double)a->streams, b_share = 1 / (double)b->streams;
    for (size_t e = 0; e < TIMING_BUCKETS; e++) {
        for (size_t m = 0; m <= TIME_IN_IO; m++) {
            double x = a->buckets[e][m] * a_share, y = b->buckets[e][m] * b_share;
            apart += magnitude(x - y);
            total += x + y;
        }
    }
    return apart / total;
}

/* Groups that are being joined. Each is identified by its original number. */
struct joining {
    struct timing *timing;
    size_t count;
    size_t *group_of;    /* by original number: the present group */
    size_t *original_of; /* by present group: one of its original numbers */
    struct distance {
        double least;
        int measures; /* how many of the two measures it includes */
    } * distances;
};

static struct joining begin_joining(struct arena *arena, struct timing *timing)
{
    size_t count = timing->group_count;
    struct joining joining = {timing, count, ARENA_NEW(arena, size_t, count), ARENA_NEW(arena, size_t, count), NULL};
    for (size_t g = 0; g < count; g++)
        joining.group_of[g] = joining.original_of[g] = g;
    return joining;
}

static struct distance *known_distance(const struct joining *joining, size_t a, size_t b)
{
    return &joining
                ->distances[joining->original_of[larger(a, b)] * joining->count + joining->original_of[smaller(a, b)]];
}

/* Returns the greater of the two measures, or only the cheaper one if that is already beyond the limit. */
static double distance(const struct joining *joining, size_t a, size_t b, double limit)
{
    struct distance *known = known_distance(joining, a, b);
    const struct group *groups = joining->timing->groups;
    for (; known->measures < 2 && known->least <= limit; known->measures++) {
        double apart = (known->measures == 0 ? distance_by_bucket : distance_by_token)(&groups[a], &groups[b]);
        known->least = apart > known->least ? apart : known->least;
    }
    return known->least;
}

static uint64_t stream_count(const struct timing *timing)
{
    uint64_t streams = 0;
    for (size_t g = 0; g < timing->group_count; g++)
        streams += timing->groups[g].streams;
    return streams;
}

/* Joins the two most alike groups if they are within `limit`. */
static bool join_closest(struct arena *arena, struct joining *joining, double limit)
{
    struct timing *timing = joining->timing;
    size_t kept = 0, dropped = 0;
    if (joining->distances == NULL)
        joining->distances = ARENA_NEW(arena, struct distance, joining->count * joining->count);
    for (size_t b = 1; b < timing->group_count; b++) {
        for (size_t a = 0; a < b; a++) {
            double apart = distance(joining, a, b, limit);
            if (apart <= limit) {
                limit = apart;
                kept = a;
                dropped = b;
            }
        }
    }
    if (dropped == 0)
        return false;

    group_add(arena, &timing->groups[kept], &timing->groups[dropped]);
    for (size_t g = 0; g < timing->group_count; g++)
        *known_distance(joining, kept, g) = (struct distance){0, 0};
    size_t later = --timing->group_count - dropped;
    memmove(&timing->groups[dropped], &timing->groups[dropped + 1], later * sizeof *timing->groups);
    memmove(&joining->original_of[dropped], &joining->original_of[dropped + 1], later * sizeof *joining->original_of);
    for (size_t *now = joining->group_of; now < joining->group_of + joining->count; now++)
        *now = *now == dropped ? kept : *now - (*now > dropped);
    return true;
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
    for (size_t i = 0; i < timing->means.count; i++)
        timing->means.items[i].token = renumbered[timing->means.items[i].token];
    sort_items(arena, timing->means.items, timing->means.count, sizeof *timing->means.items, mean_time_compare);
}

/* Returns a timing with the groups of both sides, but no membership yet. */
static struct timing side_by_side(struct arena *arena, const struct timing *left, struct timing *right,
                                  const uint32_t *renumbered)
{
    renumber_tokens(arena, right, renumbered);
    struct timing both = *left;
    for (size_t i = 0; i < right->slow_count; i++)
        timing_note_slow(&both, right->slow[i]);
    both.group_count = left->group_count + right->group_count;
    both.groups = ARENA_NEW(arena, struct group, both.group_count);
    memcpy(both.groups, left->groups, left->group_count * sizeof *both.groups);
    memcpy(both.groups + left->group_count, right->groups, right->group_count * sizeof *both.groups);
    return both;
}

static struct slice joint_membership(struct arena *arena, const struct timing *left, const struct timing *right,
                                     const size_t *group_of)
{
    struct column members = {0};
    column_append_mapped(arena, &members, left->membership, stream_count(left), group_of, left->group_count);
    column_append_mapped(arena, &members, right->membership, stream_count(right), group_of + left->group_count,
                         right->group_count);
    return column_series(arena, &members, arena);
}

static struct mean_time_side mean_side_of(struct timing *timing)
{
    return (struct mean_time_side){&timing->means, stream_count(timing)};
}

static struct bin durations_in(const struct timing *timing, uint32_t token, uint32_t size_class)
{
    struct bin all = {0, 0};
    for (size_t g = 0, count; g < timing->group_count; g++) {
        const struct timer *timers = timing_find(&timing->groups[g], token, &count);
        for (size_t i = 0; i < count; i++) {
            struct bin own = histogram_total(&timers[i].histogram);
            if (timers[i].kind == TIMER_DURATION && timers[i].key == size_class)
                all = (struct bin){all.count + own.count, all.sum + own.sum};
        }
    }
    return all;
}

/* A stream exports no mean for a timer with negligible time. If the other side has that mean, this side needs one too,
 * or its streams would get the other side's. Both sides have the same numbers for their tokens. */
static void complete_means(struct arena *arena, struct timing *side, const struct mean_times *other)
{
    struct mean_times *own = &side->means;
    struct mean_time *all = ARENA_NEW(arena, struct mean_time, own->count + other->count);
    size_t count = 0, i = 0;
    for (const struct mean_time *time = other->items; time < other->items + other->count; time++) {
        while (i < own->count && mean_time_compare(&own->items[i], time) < 0)
            all[count++] = own->items[i++];
        if (time->kind != MEAN_OF_STREAM || (i < own->count && mean_time_compare(&own->items[i], time) == 0))
            continue;
        struct bin calls = durations_in(side, time->token, time->size_class);
        if (calls.count > 0)
            all[count++] = mean_time_shared(arena, time->token, time->size_class, calls, stream_count(side));
    }
    while (i < own->count)
        all[count++] = own->items[i++];
    own->items = all;
    own->count = count;
}

struct timing timing_append(struct arena *arena, struct timing *left, struct timing *right, const uint32_t *renumbered)
{
    if (left->group_count == 0 || right->group_count == 0)
        return *left;
    struct timing both = side_by_side(arena, left, right, renumbered);
    both.membership = joint_membership(arena, left, right, begin_joining(arena, &both).group_of);
    both.pace = pace_merge(arena, &left->pace, &right->pace, renumbered, 0);
    both.means = mean_times_merge(arena, mean_side_of(left), mean_side_of(right), true);
    return both;
}

struct timing timing_merge(struct arena *arena, struct timing *left, struct timing *right, const uint32_t *renumbered,
                           size_t calls_bytes)
{
    if (left->group_count == 0 || right->group_count == 0)
        return (struct timing){0};
    struct timing merged = side_by_side(arena, left, right, renumbered);
    struct joining joining = begin_joining(arena, &merged);
    merged.pace = pace_merge(arena, &left->pace, &right->pace, renumbered, PACE_BYTES + calls_bytes);
    complete_means(arena, left, &right->means);
    complete_means(arena, right, &left->means);
    merged.means = mean_times_merge(arena, mean_side_of(left), mean_side_of(right), false);
    mean_times_fit_budget(arena, mean_side_of(&merged), calls_bytes);
    merged.io = io_extremes_merge(left->io, right->io);
    while (join_closest(arena, &joining, merged.group_count > TIMING_GROUPS ? DBL_MAX : ALIKE))
        continue;
    do
        merged.membership = joint_membership(arena, left, right, joining.group_of);
    while (merged.membership.size > MEMBERSHIP_BYTES && join_closest(arena, &joining, DBL_MAX));
    return merged;
}

/* Returns the time of one stream in the gaps before a token, below which all such times together are NEGLIGIBLE. */
static double negligible_gaps(const struct group *group)
{
    enum { BITS = 2 };
    double by_level[LOG_SCALE_OCTAVES << BITS] = {0}, allowed = NEGLIGIBLE * group_time(group) / (double)group->streams;
    for (size_t i = 0, end; i < group->timer_count; i = larger(end, i + 1)) {
        end = i;
        double gaps = take_time(group, &end, group->timers[i].token, TIMER_GAP);
        int64_t level = log_scale_code(gaps, BITS);
        by_level[level - (level > 0 && log_scale_value(level, BITS) > gaps)] += gaps;
    }
    double most = allowed / 8;
    int64_t level = 0;
    for (; level + 1 < (int64_t)COUNT_OF(by_level) && by_level[level] <= allowed; level++)
        allowed -= by_level[level];
    return log_scale_value(level, BITS) < most ? log_scale_value(level, BITS) : most;
}

void group_drop_negligible_gaps(struct group *group)
{
    double limit = negligible_gaps(group);
    size_t kept = 0;
    for (size_t i = 0, end; i < group->timer_count; i = end) {
        end = i;
        if (take_time(group, &end, group->timers[i].token, TIMER_GAP) < limit && end > i)
            continue;
        for (end = larger(end, i + 1); i < end; i++)
            group->timers[kept++] = group->timers[i];
    }
    group->timer_count = kept;
}

static void trim_bins(struct group *group)
{
    double total = group_time(group);
    for (size_t i = 0; i < group->timer_count; i++) {
        double share = histogram_total(&group->timers[i].histogram).sum / total;
        histogram_shrink(&group->timers[i].histogram, share < 0.005 ? 1 : share < 0.05 ? 3 : HISTOGRAM_BINS);
    }
}

/* Returns the size without the pace, which has its own budget. Mean times count, as they do much of a group's work. */
static size_t final_size(struct arena *arena, const struct timing *timing)
{
    struct buffer out = {.arena = arena};
    struct timing groups = *timing;
    groups.pace = (struct pace){0};
    timing_write(&groups, true, &out);
    return out.size;
}

static bool is_over_budget(struct arena *arena, struct timing *timing)
{
    size_t most_timers = 0;
    for (size_t g = 0; g < timing->group_count; g++) {
        trim_bins(&timing->groups[g]);
        most_timers = larger(most_timers, timing->groups[g].timer_count);
    }
    return timing->group_count > 1 && final_size(arena, timing) > BUDGET_BYTES + BUDGET_BYTES_PER_TIMER * most_timers;
}

void timing_fit_budget(struct arena *arena, struct timing *timing, const struct calls_section *calls,
                       size_t calls_bytes)
{
    mean_times_finish(arena, mean_side_of(timing), calls_bytes);
    struct joining joining = begin_joining(arena, timing);
    while (is_over_budget(arena, timing) && join_closest(arena, &joining, TOLERABLE))
        continue;
    bool is_modest = timing->group_count == 0 ||
                     (timing->groups->timer_count <= MODEST_BYTES && final_size(arena, timing) <= MODEST_BYTES);
    for (size_t g = 0; g < timing->group_count && !is_modest; g++)
        group_drop_negligible_gaps(&timing->groups[g]);
    minor_timers_extract(arena, timing, calls);
    if (timing->group_count == joining.count)
        return;
    struct column members = {0};
    column_append_mapped(arena, &members, timing->membership, stream_count(timing), joining.group_of, joining.count);
    timing->membership = column_series(arena, &members, arena);
}
