/* Merges mean times (see mean_times.h): decides which streams share a bin, and which files keep their own value. */
#include "compress/column.h"
#include "compress/times/log_scale.h"
#include "compress/times/mean_times.h"

#include <float.h>

/* Streams and files have a budget each, so that many uneven files do not cost the ranks their totals. A narrow job
 * gets more, since each of its ranks is a large part of it and few such jobs need that much. */
enum { BUDGET_BYTES = 2048, NARROW_BYTES = 4096, NARROW_STREAMS = 4, CALLS_BYTES_FOR_A_BYTE = 8 };

/* The cost of a 10% error in a member that holds 1% of the job. A cost of 1 is the error that is always allowed. */
static const double GROSS = 16;

struct terms {
    double job_length;
    double price; /* the cost that may be paid to save a byte */
};

/* Returns the cost of giving this value to all members of a bin. */
static double cost_of(const struct mean_time_bin *bin, double value, double job_length)
{
    double below = magnitude(value - bin->min), above = magnitude(value - bin->max);
    double of_min = below / (bin->min + DBL_MIN), of_max = above / (bin->max + DBL_MIN);
    double relative = (of_min > of_max ? of_min : of_max) / MEAN_RELATIVE_ERROR;
    double absolute = (below > above ? below : above) * bin->heaviest / (MEAN_ABSOLUTE_ERROR * job_length + 1);
    return relative * relative < absolute ? relative * relative : absolute;
}

/* The members of a coarse bin lose nothing more if it moves a little. */
static double cost_of_move(const struct mean_time_bin *bin, double value, double job_length)
{
    static const double LITTLE = 0.1;
    bool is_little =
        magnitude(value - bin->value) <= LITTLE * (bin->value < bin->max - bin->min ? bin->value : bin->max - bin->min);
    return bin->is_coarse && is_little ? 1 : cost_of(bin, value, job_length);
}

static struct mean_time_bin joined(const struct mean_time_bin *a, const struct mean_time_bin *b)
{
    double weight = a->weight + b->weight;
    return (struct mean_time_bin){weight > 0 ? (a->value * a->weight + b->value * b->weight) / weight : a->value,
                                  a->min < b->min ? a->min : b->min,
                                  a->max > b->max ? a->max : b->max,
                                  weight,
                                  a->heaviest > b->heaviest ? a->heaviest : b->heaviest,
                                  a->streams + b->streams,
                                  a->is_coarse || b->is_coarse};
}

/* Returns the cost per byte saved by joining a bin with the next. A stream takes about 3 bytes of the membership. */
static double price_of_join(const struct mean_time *time, size_t at, double job_length)
{
    const struct mean_time_bin *a = &time->bins[at], *b = a + 1;
    double value = joined(a, b).value;
    double of_a = cost_of_move(a, value, job_length), of_b = cost_of_move(b, value, job_length);
    double cost = of_a > of_b ? of_a : of_b;
    return cost <= 1 ? 0 : cost / (double)(1 + smaller(time->membership.size, 3 * smaller(a->streams, b->streams)));
}

/* Makes up to `most` joins, the cheapest first. `bin_of` tracks where each of the `count` original bins now is. */
static void join_bins(struct mean_time *time, struct terms terms, size_t most, size_t *bin_of, size_t count)
{
    for (size_t first = 0; most > 0; most--) {
        size_t best = SIZE_MAX;
        double least = terms.price;
        for (size_t at = first; at + 1 < time->bin_count && (best == SIZE_MAX || least > 0); at++) {
            double price = price_of_join(time, at, terms.job_length);
            best = price <= least ? at : best;
            least = price <= least ? price : least;
        }
        if (best == SIZE_MAX)
            return;
        /* If only free joins are made, those before this one have been turned down for good. */
        first = terms.price == 0 && best > 0 ? best - 1 : 0;
        time->bins[best] = joined(&time->bins[best], &time->bins[best + 1]);
        time->bins[best].is_coarse |=
            least > 0 && cost_of(&time->bins[best], time->bins[best].value, terms.job_length) > GROSS;
        time->bin_count--;
        memmove(&time->bins[best + 1], &time->bins[best + 2], (time->bin_count - best - 1) * sizeof *time->bins);
        for (size_t i = 0; i < count; i++)
            bin_of[i] -= bin_of[i] > best;
    }
}

/* `time` may be NULL for streams that are all in the first of `bin_of`. */
static void append_members(struct arena *arena, struct column *members, const struct mean_time *time, uint64_t streams,
                           const size_t *bin_of)
{
    if (time == NULL || time->bin_count == 1)
        column_append(arena, members, (int64_t)bin_of[0], streams);
    else
        column_append_mapped(arena, members, time->membership, streams, bin_of, time->bin_count);
}

/* One side of a merge, for one mean time. */
struct half {
    const struct mean_time *time; /* NULL if it has none */
    uint64_t streams;
    const struct mean_time_bin *bins;
    size_t bin_count;
};

static struct mean_time_bin all_joined(const struct mean_time *time)
{
    struct mean_time_bin all = time->bins[0];
    for (size_t i = 1; i < time->bin_count; i++)
        all = joined(&all, &time->bins[i]);
    return all;
}

/* Returns the bin for streams that lack this value. They have no such file, or it is like their other files. On average
 * it is taken to weigh as much as in the streams that have the value, but in any one stream it may hold the whole
 * job. */
static struct mean_time_bin bin_of_others(const struct mean_time *known, uint64_t streams, double job_length)
{
    struct mean_time_bin all = all_joined(known);
    double value = known->kind != MEAN_OF_STREAM, weight = all.weight / (double)larger(all.streams, 1);
    return (struct mean_time_bin){value, value, value, weight * (double)streams, job_length, streams, false};
}

static size_t fullest_bin(const struct mean_time *time)
{
    size_t fullest = 0;
    for (size_t i = 1; i < time->bin_count; i++)
        fullest = time->bins[i].streams > time->bins[fullest].streams ? i : fullest;
    return fullest;
}

/* `both` starts as a copy of either half's mean time. */
static struct mean_time merge_halves(struct arena *arena, struct mean_time both, struct half halves[2],
                                     double job_length, bool are_final)
{
    /* Until the final form, a stream without a mean has no such calls, so any bin will do for it. */
    struct mean_time_bin others = bin_of_others(&both, halves[halves[0].time != NULL].streams, job_length);
    for (struct half *half = halves; half < halves + 2; half++) {
        half->bins = half->time != NULL ? half->time->bins : &others;
        half->bin_count = half->time != NULL ? half->time->bin_count : both.kind != MEAN_OF_STREAM || are_final;
    }
    size_t split = halves[0].bin_count, count = split + halves[1].bin_count;
    size_t *bin_of = ARENA_NEW(arena, size_t, count);
    both.bins = ARENA_NEW(arena, struct mean_time_bin, count);
    both.bin_count = count;
    for (size_t a = 0, b = 0; a + b < count;) {
        bool is_left = split + b == count || (a < split && halves[0].bins[a].value <= halves[1].bins[b].value);
        both.bins[a + b] = is_left ? halves[0].bins[a] : halves[1].bins[b];
        bin_of[is_left ? a : split + b] = a + b;
        *(is_left ? &a : &b) += 1;
    }
    join_bins(&both, (struct terms){job_length, 0}, are_final ? 0 : count, bin_of, count);
    both.membership = (struct slice){NULL, 0};
    if (both.bin_count == 1)
        return both;
    struct column members = {0};
    size_t fullest = fullest_bin(&both);
    for (size_t side = 0; side < 2; side++)
        append_members(arena, &members, halves[side].time, halves[side].streams,
                       halves[side].bin_count == 0 ? &fullest : bin_of + side * split);
    both.membership = column_series(arena, &members, arena);
    return both;
}

/* The outliers of both sides, those of the right one in the second half. */
struct candidates {
    struct outlier_mean members[2 * MEAN_OUTLIERS];
};

static struct candidates candidates_of(const struct half halves[2])
{
    struct candidates candidates = {0};
    for (size_t side = 0; side < 2; side++)
        if (halves[side].time != NULL)
            memcpy(&candidates.members[side * MEAN_OUTLIERS], halves[side].time->outliers,
                   sizeof halves->time->outliers);
    return candidates;
}

/* Keeps the candidates whose times lie furthest from the means of all streams. A timer counts for at most its usual
 * time, because a value that is far off keeps its bin anyway, while a stream that is a little slow in everything would
 * not. `candidates` has an item for each mean time. */
static void choose_outliers(struct mean_times *both, const struct candidates *candidates, struct mean_time_side left,
                            struct mean_time_side right)
{
    double distances[2 * MEAN_OUTLIERS] = {0};
    for (size_t t = 0; t < both->count; t++) {
        double mean = all_joined(&both->items[t]).value;
        for (size_t c = 0; c < COUNT_OF(distances) && both->items[t].kind == MEAN_OF_STREAM; c++) {
            double apart = magnitude(candidates[t].members[c].value - mean);
            distances[c] += (apart < mean ? apart : mean) * candidates[t].members[c].weight;
        }
    }
    for (size_t c = 0; c < COUNT_OF(distances); c++)
        if (c % MEAN_OUTLIERS >= (c < MEAN_OUTLIERS ? left : right).times->outlier_count)
            distances[c] = -1;
    for (; both->outlier_count < MEAN_OUTLIERS; both->outlier_count++) {
        size_t best = 0;
        for (size_t c = 1; c < COUNT_OF(distances); c++)
            best = distances[c] > distances[best] ? c : best;
        if (distances[best] < 0)
            return;
        distances[best] = -1;
        both->outliers[both->outlier_count] = best < MEAN_OUTLIERS
                                                  ? left.times->outliers[best]
                                                  : left.streams + right.times->outliers[best - MEAN_OUTLIERS];
        for (size_t t = 0; t < both->count; t++)
            both->items[t].outliers[both->outlier_count] = candidates[t].members[best];
    }
}

struct mean_times mean_times_merge(struct arena *arena, struct mean_time_side left, struct mean_time_side right,
                                   bool are_final)
{
    const struct mean_times *a = left.times, *b = right.times;
    struct mean_times both = {a->are_known, a->job_length > b->job_length ? a->job_length : b->job_length,
                              .items = ARENA_NEW(arena, struct mean_time, a->count + b->count)};
    struct candidates *candidates = ARENA_NEW(arena, struct candidates, a->count + b->count);
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        int order = i == a->count ? 1 : j == b->count ? -1 : mean_time_compare(&a->items[i], &b->items[j]);
        struct half halves[2] = {{.streams = left.streams}, {.streams = right.streams}};
        struct mean_time either = order <= 0 ? a->items[i] : b->items[j];
        halves[0].time = order <= 0 ? &a->items[i++] : NULL;
        halves[1].time = order >= 0 ? &b->items[j++] : NULL;
        candidates[both.count] = candidates_of(halves);
        both.items[both.count++] = merge_halves(arena, either, halves, both.job_length, are_final);
    }
    choose_outliers(&both, candidates, left, right);
    return both;
}

static bool may_drop(const struct mean_time *time, struct terms terms)
{
    double allowed = terms.price * (double)mean_time_size(time);
    for (size_t i = 0; i < time->bin_count; i++)
        if (cost_of_move(&time->bins[i], 1, terms.job_length) > (allowed > 1 ? allowed : 1))
            return false;
    return true;
}

/* Joins up to half of the bins, and then renews the membership, on whose size the prices depend. A file that is dropped
 * is left with no bins. Returns whether anything changed. */
static bool coarsen(struct arena *arena, struct mean_time *time, uint64_t streams, struct terms terms, size_t *bin_of)
{
    struct mean_time old = *time;
    if (time->kind != MEAN_OF_STREAM && may_drop(time, terms)) {
        time->bin_count = 0;
        return true;
    }
    for (size_t i = 0; i < old.bin_count; i++)
        bin_of[i] = i;
    join_bins(time, terms, old.bin_count / 2, bin_of, old.bin_count);
    if (time->bin_count == old.bin_count)
        return false;
    struct column members = {0};
    time->membership = (struct slice){NULL, 0};
    if (time->bin_count > 1) {
        append_members(arena, &members, &old, streams, bin_of);
        time->membership = column_series(arena, &members, arena);
    }
    return true;
}

static size_t size_among(const struct mean_time *time, bool of_files)
{
    return time->bin_count > 0 && (time->kind != MEAN_OF_STREAM) == of_files ? mean_time_size(time) : 0;
}

/* Raises the price until the mean times of the streams, or those of the files, fit the budget. */
static void fit(struct arena *arena, struct mean_time_side all, bool of_files, size_t budget)
{
    struct mean_time *first = all.times->items, *end = first + all.times->count;
    size_t size = 0, most_bins = 0;
    for (const struct mean_time *time = first; time < end; time++) {
        size += size_among(time, of_files);
        most_bins = larger(most_bins, time->bin_count);
    }
    size_t *bin_of = ARENA_NEW(arena, size_t, most_bins);
    for (struct terms terms = {all.times->job_length, 1.0 / 64}; size > budget && terms.price < DBL_MAX;) {
        bool has_changed = false;
        for (struct mean_time *time = first; time < end && size > budget; time++) {
            size_t before = size_among(time, of_files);
            has_changed |= before > 0 && coarsen(arena, time, all.streams, terms, bin_of);
            size = size - before + size_among(time, of_files);
        }
        terms.price *= has_changed ? 1 : 2;
    }
}

void mean_times_fit_budget(struct arena *arena, struct mean_time_side all, size_t calls_bytes)
{
    struct mean_times *times = all.times;
    if (times->count == 0)
        return;
    size_t budget = BUDGET_BYTES + calls_bytes / CALLS_BYTES_FOR_A_BYTE +
                    (size_t)NARROW_BYTES * NARROW_STREAMS / larger(all.streams, NARROW_STREAMS);
    fit(arena, all, false, budget);
    fit(arena, all, true, budget);
    size_t kept = 0;
    for (const struct mean_time *time = times->items; time < times->items + times->count; time++)
        if (time->kind == MEAN_OF_STREAM ||
            (time->bin_count > 0 && !may_drop(time, (struct terms){times->job_length, 0})))
            times->items[kept++] = *time;
    times->count = kept;
}

/* Gives an outlier stream a bin of its own, if its present bin's value is far off. */
static void single_out(struct arena *arena, struct mean_time *time, struct mean_time_side all, size_t outlier)
{
    struct outlier_mean member = time->outliers[outlier];
    struct mean_time_bin own = {member.value, member.value, member.value, member.weight, member.weight, 1, false};
    uint64_t stream = all.times->outliers[outlier];
    if (stream >= all.streams || member.weight == 0)
        return;
    struct mean_time old = *time;
    old.membership = old.bin_count > 1 ? old.membership : series_of_constant(arena, 0);
    struct series members = series_parse(arena, old.membership);
    uint64_t home = (uint64_t)series_at(&members, stream);
    if (home >= old.bin_count || cost_of(&own, old.bins[home].value, all.times->job_length) <= GROSS / 4 ||
        old.bins[home].weight < member.weight + 1)
        return;
    struct mean_time_bin *rest = &old.bins[home];
    double left = rest->value * rest->weight - member.value * member.weight;
    rest->weight -= member.weight;
    rest->value = left > 0 ? left / rest->weight : 0;

    size_t *bin_of = ARENA_NEW(arena, size_t, ++time->bin_count);
    time->bins = ARENA_NEW(arena, struct mean_time_bin, time->bin_count);
    for (size_t i = 0; i < time->bin_count; i++) {
        const struct mean_time_bin *bin = i < old.bin_count ? &old.bins[i] : &own;
        for (size_t j = 0; j < time->bin_count; j++) {
            double other = j < old.bin_count ? old.bins[j].value : own.value;
            bin_of[i] += other < bin->value || (other == bin->value && j < i);
        }
        time->bins[bin_of[i]] = *bin;
    }
    struct column column = {0};
    column_append_range(arena, &column, old.membership, 0, stream, bin_of, old.bin_count);
    column_append(arena, &column, (int64_t)bin_of[old.bin_count], 1);
    column_append_range(arena, &column, old.membership, stream + 1, all.streams, bin_of, old.bin_count);
    time->membership = column_series(arena, &column, arena);
}

void mean_times_finish(struct arena *arena, struct mean_time_side all, size_t calls_bytes)
{
    mean_times_fit_budget(arena, all, calls_bytes);
    for (size_t t = 0; t < all.times->count; t++)
        for (size_t i = 0; i < all.times->outlier_count && all.times->items[t].kind == MEAN_OF_STREAM; i++)
            single_out(arena, &all.times->items[t], all, i);
}
