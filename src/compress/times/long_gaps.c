#include "compress/times/long_gaps.h"

#include "compress/series.h"
#include "compress/times/log_scale.h"

#include <float.h>
#include <stdlib.h>

enum { LEVELS = LOG_SCALE_OCTAVES << GAP_LEVEL_BITS, WIDEST_SLACK = 10 };

static int64_t level_of(double ticks)
{
    return log_scale_code(ticks, GAP_LEVEL_BITS);
}

static double value_of(int64_t level)
{
    return log_scale_value(level, GAP_LEVEL_BITS);
}

/* A gap keeps the last level if it is within some slack of it. The slack grows with the changes so far, which bounds
 * the memory of a long and noisy run, and the level then follows the mean of the gaps that it stands for. */
static int64_t next_level(struct long_gaps *gaps, uint64_t ticks)
{
    enum { CHANGES_FOR_EACH_STEP = 8192, GAPS_BETWEEN_MEANS = 64 };
    int64_t slack = (int64_t)smaller(gaps->changes / CHANGES_FOR_EACH_STEP, WIDEST_SLACK);
    int64_t level = level_of((double)ticks);
    if (llabs(level - gaps->level) <= slack) {
        gaps->held_sum += ticks;
        if (++gaps->held_count < GAPS_BETWEEN_MEANS)
            return gaps->level;
        level = level_of((double)gaps->held_sum / GAPS_BETWEEN_MEANS);
        level = llabs(level - gaps->level) > 1 ? level : gaps->level;
    } else {
        level = (level + slack / 2) / (slack + 1) * (slack + 1);
    }
    gaps->held_count = gaps->held_sum = 0;
    gaps->changes += level != gaps->level;
    return gaps->level = level;
}

void long_gaps_add(struct arena *arena, struct long_gaps *gaps, uint64_t index, uint64_t ticks)
{
    int64_t level = next_level(gaps, ticks), error = (int64_t)((double)ticks - value_of(level));
    column_append(arena, &gaps->levels, 0, larger(index, gaps->calls) - gaps->calls);
    column_append(arena, &gaps->levels, level, 1);
    gaps->calls = larger(index, gaps->calls) + 1;
    gaps->total += ticks;
    gaps->rounding_noise += (uint64_t)llabs(error - gaps->error);
    gaps->error = error;
}

/* Equal levels in a row. */
struct run {
    uint64_t count;
    double ticks;
};

/* The recorded gaps, and what they add up to. */
struct recorded {
    struct run *runs;
    size_t run_count;
    uint64_t calls;
    double sum;
};

/* Returns false if there are too many runs to try roundings on. */
static bool read_runs(struct arena *arena, struct slice levels, uint64_t length, struct recorded *recorded)
{
    enum { MOST_RUNS = 1 << 18 };
    struct series_reader reader = series_reader_of(arena, levels);
    struct vector runs = {0};
    for (uint64_t left = length; left > 0;) {
        if (runs.count == MOST_RUNS)
            return false;
        struct run run = {.ticks = value_of(series_next(&reader))};
        run.count = 1 + (series_peek(&reader) == reader.value && left > 1 ? series_next_equal(&reader, left - 1) : 0);
        left -= run.count;
        recorded->sum += (double)run.count * run.ticks;
        *VECTOR_PUSH(arena, &runs, struct run) = run;
    }
    if (recorded->calls > length)
        *VECTOR_PUSH(arena, &runs, struct run) = (struct run){recorded->calls - length, 0};
    recorded->runs = VECTOR_ITEMS(arena, &runs, struct run);
    recorded->run_count = runs.count;
    return true;
}

/* One way to round the gaps: blocks of them get one level, which is an earlier one if that is within the slack. */
struct rounding {
    uint64_t block;
    int64_t slack;
    /* The results, in ticks. */
    double sum, error, jitter, deviation;
    uint64_t changes, distinct;
};

struct rounder {
    struct rounding *rounding;
    double mean, last_error;
    int64_t level;
    bool is_used[LEVELS + WIDEST_SLACK];
};

static int64_t choose_level(struct rounder *rounder, double ticks)
{
    int64_t own = level_of(ticks), slack = own == 0 ? 0 : rounder->rounding->slack, level = own;
    if (llabs(own - rounder->level) <= slack && (own == 0) == (rounder->level == 0))
        return rounder->level;
    for (int64_t away = slack; away >= 0; away--)
        level = rounder->is_used[own + away]                 ? own + away
                : own > away && rounder->is_used[own - away] ? own - away
                                                             : level;
    rounder->rounding->changes++;
    rounder->rounding->distinct += !rounder->is_used[level];
    rounder->is_used[level] = true;
    return rounder->level = level;
}

/* A place in the runs. */
struct place {
    const struct run *run;
    uint64_t used;
};

static struct run take(struct place *place, uint64_t most)
{
    struct run taken = {smaller(place->run->count - place->used, most), place->run->ticks};
    place->used += taken.count;
    if (place->used == place->run->count)
        *place = (struct place){place->run + 1, 0};
    return taken;
}

static double mean_from(struct place place, uint64_t calls)
{
    double sum = 0;
    for (uint64_t left = calls; left > 0;) {
        struct run taken = take(&place, left);
        sum += (double)taken.count * taken.ticks;
        left -= taken.count;
    }
    return sum / (double)calls;
}

static void add_errors(struct rounder *rounder, struct place *place, uint64_t calls, double rounded)
{
    struct rounding *rounding = rounder->rounding;
    rounding->sum += (double)calls * rounded;
    rounding->deviation += (double)calls * magnitude(rounded - rounder->mean);
    while (calls > 0) {
        struct run taken = take(place, calls);
        double error = taken.ticks - rounded;
        rounding->error += (double)taken.count * magnitude(error);
        rounding->jitter += magnitude(error - rounder->last_error);
        rounder->last_error = error;
        calls -= taken.count;
    }
}

/* Works out the results of a rounding. Its levels go to the column, unless that is NULL. */
static void apply(const struct recorded *recorded, struct rounding *rounding, struct arena *arena,
                  struct column *column)
{
    *rounding = (struct rounding){.block = rounding->block, .slack = rounding->slack};
    struct rounder rounder = {.rounding = rounding, .mean = recorded->sum / (double)recorded->calls};
    struct place place = {recorded->runs, 0};
    for (uint64_t left = recorded->calls; left > 0;) {
        uint64_t blocks = larger((place.run->count - place.used) / rounding->block, 1);
        uint64_t calls = smaller(blocks * rounding->block, left);
        double mean = mean_from(place, calls);
        int64_t level = choose_level(&rounder, mean);
        add_errors(&rounder, &place, calls, rounding->block >= recorded->calls ? mean : value_of(level));
        if (column != NULL)
            column_append(arena, column, level, blocks);
        left -= calls;
    }
}

/* Estimates the stored size, assuming that no period folds. */
static double bytes_of(const struct rounding *rounding, uint64_t calls)
{
    uint64_t between = calls / rounding->block / larger(rounding->changes, 1);
    return (double)rounding->changes * (bit_length(rounding->distinct | 1) + 2 * bit_length(between | 1) - 1) / 8;
}

/* Jitter replaces small differences well. Large differences may come from ranks that take turns, or from tasks whose
 * order replay must keep, so they are kept at any cost. */
static struct rounding choose_rounding(const struct recorded *recorded, struct gap_tradeoff terms)
{
    static const double LARGE = 0.1, LEFT_OF_LARGE = 0.03;
    static const int64_t SLACKS[] = {WIDEST_SLACK, 4, 1, 0};
    enum { BLOCK_STEP = 8 };
    double reference = terms.reference / terms.nanoseconds_per_tick, worth = 100 * terms.price / reference;
    struct rounding best = {.block = recorded->calls};
    apply(recorded, &best, NULL, NULL);
    double allowed = best.error > LARGE * reference ? LEFT_OF_LARGE * reference : DBL_MAX;
    double least = best.error <= allowed ? best.error * worth : DBL_MAX;
    uint64_t block = 1;
    while (block < recorded->calls / BLOCK_STEP / 2)
        block *= BLOCK_STEP;
    for (; block > 0 && least > 1; block /= BLOCK_STEP) {
        for (size_t i = block == 1 ? 0 : 1; i < COUNT_OF(SLACKS) - (block > 1); i++) {
            struct rounding next = {.block = block, .slack = SLACKS[i]};
            apply(recorded, &next, NULL, NULL);
            double bytes = bytes_of(&next, recorded->calls), cost = bytes + next.error * worth;
            if (next.error <= allowed && cost < least) {
                least = cost;
                best = next;
            }
            if (bytes > least)
                break;
        }
    }
    return best;
}

void long_gaps_export(const struct arena *image, const struct long_gaps *gaps, uint64_t calls,
                      struct gap_tradeoff terms, struct arena *out, struct gap_track *track)
{
    uint64_t length = column_length(image, &gaps->levels);
    struct recorded recorded = {.calls = larger(larger(calls, length), 1)};
    track->calls = (double)recorded.calls;
    track->total = track->deviation = (double)gaps->total * terms.nanoseconds_per_tick;
    track->block = 1;
    track->levels = column_series(image, &gaps->levels, out);
    track->unit = terms.nanoseconds_per_tick;
    struct rounding rounding = {0};
    struct column column = {0};
    if (!read_runs(out, track->levels, length, &recorded)) {
        column_append_series(out, &column, track->levels, length);
        column_append(out, &column, 0, recorded.calls > length);
        track->levels = column_series(out, &column, out);
    } else {
        rounding = choose_rounding(&recorded, terms);
        apply(&recorded, &rounding, out, &column);
        track->block = rounding.block;
        track->levels = column_series(out, &column, out);
        track->unit = rounding.sum > 0 ? track->total / rounding.sum : 0;
        track->deviation = rounding.deviation * terms.nanoseconds_per_tick;
        if (rounding.changes <= 1 && rounding.block >= recorded.calls)
            gap_track_flatten(track);
    }
    /* Independent errors add up as a hypotenuse does, which max + 0.4 * min approximates without libm. */
    double rounding_noise = (double)gaps->rounding_noise,
           most = rounding_noise > rounding.jitter ? rounding_noise : rounding.jitter;
    double jitter = (most + 0.4 * (rounding_noise + rounding.jitter - most)) / (double)larger(gaps->total, 1);
    track->jitter = recorded.calls < 2 ? 0 : jitter < 1 ? jitter : 1;
}
