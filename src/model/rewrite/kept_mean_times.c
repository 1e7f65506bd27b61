/* Makes the mean times of the streams and files that the new trace keeps (see compress/times/mean_times.h). */
#include "base/sort.h"
#include "model/rewrite/rewrite_state.h"

static double mean_of_group(const struct rewrite *rewrite, size_t group, const struct mean_time *time)
{
    size_t count = 0;
    const struct timing *timing = &rewrite->trace->timing;
    const struct timer *timers =
        group < timing->group_count ? timing_find(&timing->groups[group], time->token, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        struct bin all = histogram_total(&timers[i].histogram);
        if (timers[i].kind == TIMER_DURATION && timers[i].key == time->size_class && all.count > 0)
            return all.sum / all.count;
    }
    return 0;
}

struct ranked_bin {
    double value;
    size_t original;
};

static int by_value(const void *left, const void *right)
{
    const struct ranked_bin *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

/* Gives each value a bin, and stores that in `numbers`. Values that a file would round alike share one. */
static void make_bins(struct rewrite *rewrite, struct mean_time *time, struct ranked_bin *ranked, size_t count,
                      uint32_t *numbers)
{
    static const double SAME = 1.002;
    sort_items(&rewrite->spare, ranked, count, sizeof *ranked, by_value);
    time->bins = ARENA_NEW(&rewrite->lasting, struct mean_time_bin, count + 1);
    time->bin_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || ranked[i].value > SAME * time->bins[time->bin_count - 1].value)
            time->bins[time->bin_count++].value = ranked[i].value;
        numbers[ranked[i].original] = (uint32_t)time->bin_count - 1;
    }
    /* A stream's mean with one bin would be left out as equal to its group's. */
    if (time->bin_count == 1 && time->kind == MEAN_OF_STREAM)
        time->bins[time->bin_count++] = time->bins[0];
}

/* Keeps the bins of the streams that keep the token. After a tail was joined a bin may be 0 for "the group's mean",
 * which a file cannot say, so each group's mean counts as a further bin. Returns false if no stream needs the time. */
static bool copy_mean_time(struct rewrite *rewrite, struct mean_time *time)
{
    struct arena *spare = &rewrite->spare;
    arena_reset(spare);
    const struct share **shares = draft_shares_by_class(rewrite, kept_token(rewrite, time->token));
    const uint32_t *old_bins = members_of(rewrite, time->membership, time->bin_count);
    size_t first_part = time->bin_count + rewrite->trace->timing.group_count + 1,
           all = first_part + rewrite->class_count, count = 0;
    uint32_t *bins = ARENA_NEW(spare, uint32_t, rewrite->streams), *numbers = ARENA_NEW(spare, uint32_t, all);
    struct ranked_bin *ranked = ARENA_NEW(spare, struct ranked_bin, all);
    bool is_needed = false;
    for (size_t s = 0; s < rewrite->streams; s++) {
        size_t bin = old_bins[rewrite->order[s]], group = class_at(rewrite, s)->group;
        const struct share *share = shares[rewrite->class_of[rewrite->order[s]]];
        bool is_of_part = share != NULL && share->part != NULL && time->kind == MEAN_OF_STREAM;
        if (share == NULL || (is_of_part && share->part->means[time->size_class] == 0))
            continue;
        if (bin == time->bin_count)
            arena_fail_damaged(spare);
        double value = is_of_part ? share->part->means[time->size_class] : time->bins[bin].value;
        bool is_of_group = value == 0 && time->kind == MEAN_OF_STREAM;
        bin = is_of_part ? first_part + share->class : is_of_group ? time->bin_count + group : bin;
        is_needed |= value != (time->kind == MEAN_OF_STREAM ? 0 : 1);
        bins[s] = (uint32_t)bin + 1;
        if (numbers[bin]++ == 0)
            ranked[count++] = (struct ranked_bin){is_of_group ? mean_of_group(rewrite, group, time) : value, bin};
    }
    if (!is_needed)
        return false;
    make_bins(rewrite, time, ranked, count, numbers);
    struct column members = {0};
    for (size_t s = 0; s < rewrite->streams; s++)
        column_put(spare, &members, bins[s] == 0 ? members.last : numbers[bins[s] - 1]);
    time->membership = lasting_series(rewrite, &members);
    time->token = rewrite->numbers[time->token] - 1;
    return true;
}

/* The calls on some of a token's files have a mean of their own, even where the original has only the group's. */
static void add_means_of_parts(struct rewrite *rewrite, uint32_t token, struct vector *all)
{
    static struct mean_time_bin of_group;
    const struct draft *draft = kept_token(rewrite, token);
    bool is_needed[SIZE_CLASS_COUNT] = {0};
    for (size_t i = 0; draft != NULL && i < draft->shares.count; i++) {
        const struct token_part *part = VECTOR_ITEMS(&rewrite->lasting, &draft->shares, struct share)[i].part;
        for (size_t size = 0; part != NULL && size < SIZE_CLASS_COUNT; size++)
            is_needed[size] |= part->means[size] > 0;
    }
    size_t count;
    const struct mean_time *times = mean_times_find(&rewrite->trace->timing.means, token, &count);
    for (size_t i = 0; i < count; i++)
        is_needed[times[i].size_class] &= times[i].kind != MEAN_OF_STREAM;
    for (uint32_t size = 0; size < SIZE_CLASS_COUNT; size++)
        if (is_needed[size])
            *VECTOR_PUSH(&rewrite->lasting, all, struct mean_time) =
                (struct mean_time){token, size, MEAN_OF_STREAM, .bin_count = 1, &of_group};
}

struct mean_times rewrite_mean_times(struct rewrite *rewrite)
{
    const struct mean_times *old = &rewrite->trace->timing.means;
    struct vector *all = &rewrite->file_means;
    for (const struct mean_time *time = old->items; time < old->items + old->count; time++)
        if (time->kind == MEAN_OF_STREAM)
            *VECTOR_PUSH(&rewrite->lasting, all, struct mean_time) = *time;
    for (uint32_t e = 0; e < rewrite->trace->calls.entity_count; e++)
        if (rewrite->is_dropped[e])
            add_means_of_parts(rewrite, e, all);
    struct mean_time *items = VECTOR_ITEMS(&rewrite->lasting, all, struct mean_time);
    size_t count = 0, distinct = 0;
    for (size_t i = 0; i < all->count; i++)
        if (kept_token(rewrite, items[i].token) != NULL && copy_mean_time(rewrite, &items[i]))
            items[count++] = items[i];
    sort_items(&rewrite->lasting, items, count, sizeof *items, mean_time_compare);
    for (size_t i = 0; i < count; i++)
        if (distinct == 0 || mean_time_compare(&items[distinct - 1], &items[i]) != 0)
            items[distinct++] = items[i];
    return (struct mean_times){true, .count = distinct, items};
}
