/* Merges paces (see replay_pacing.h): decides which streams share a pacing. The differences that a join averages away
 * become jitter, so that replayed ranks still wait for the slowest. */
#include "base/sort.h"
#include "compress/column.h"
#include "compress/times/log_scale.h"
#include "compress/times/replay_pacing.h"

/* The shares of a stream's time that a join may move: always, past the budget, and far past it. Ranks that take turns
 * differ by all of theirs, and are never joined. */
static const double LIMITS[] = {0.02, 0.15, 0.75};
enum { FAR_PAST = 4, MOST_COMPARED = 64 };

static double calls_of(const struct pacing *pacing)
{
    double calls = 0;
    for (size_t i = 0; i < pacing->phase_count; i++)
        calls += pacing->phases[i].calls;
    return calls;
}

/* Divides one stream's share of the brief gaps of `other` among the phases of `shape`. Phases are matched by the
 * fraction of all calls that they cover. */
static void resample(const struct pacing *shape, const struct pacing *other, double *gaps)
{
    double own_calls = calls_of(shape), scale = own_calls > 0 ? calls_of(other) / own_calls : 0, used = 0;
    const struct phase *from = other->phases, *end = from + other->phase_count;
    for (size_t i = 0; i < shape->phase_count; i++) {
        gaps[i] = 0;
        double wanted = shape->phases[i].calls * scale;
        while (from < end) {
            double taken = from->calls - used < wanted ? from->calls - used : wanted;
            gaps[i] += from->calls > 0 ? from->gaps * taken / from->calls / (double)other->streams : 0;
            wanted -= taken;
            used += taken;
            if (wanted <= 0)
                break;
            from++;
            used = 0;
        }
    }
}

static double phase_distance(const struct pacing *a, const struct pacing *b)
{
    double gaps[PACE_MOST_PHASES], apart = 0;
    resample(a, b, gaps);
    for (size_t i = 0; i < a->phase_count; i++)
        apart += magnitude(a->phases[i].gaps / (double)a->streams - gaps[i]);
    return apart;
}

/* The tracks of two pacings for one pair of tokens. A pacing that lacks the track gets one with no time. */
struct pair {
    struct gap_track a, b;
};

static bool next_pair(const struct pacing *a, const struct pacing *b, size_t *i, size_t *j, struct pair *pair)
{
    if (*i == a->track_count && *j == b->track_count)
        return false;
    int order = *i == a->track_count   ? 1
                : *j == b->track_count ? -1
                                       : gap_track_compare(&a->tracks[*i], &b->tracks[*j]);
    *pair = (struct pair){order <= 0 ? a->tracks[*i] : b->tracks[*j], order >= 0 ? b->tracks[*j] : a->tracks[*i]};
    *i += order <= 0;
    *j += order >= 0;
    if (order != 0) {
        struct gap_track *absent = order < 0 ? &pair->b : &pair->a;
        absent->total = absent->jitter = 0;
        gap_track_flatten(absent);
    }
    return true;
}

static bool have_same_levels(const struct pair *pair)
{
    return pair->a.block == pair->b.block && slice_equal(pair->a.levels, pair->b.levels);
}

static double mean_of(const struct gap_track *track)
{
    return track->calls > 0 ? track->total / track->calls : 0;
}

static double track_distance(const struct pair *pair)
{
    double calls = pair->a.calls > pair->b.calls ? pair->a.calls : pair->b.calls;
    return magnitude(mean_of(&pair->a) - mean_of(&pair->b)) * calls +
           (have_same_levels(pair) ? 0 : (pair->a.deviation + pair->b.deviation) / 2);
}

/* Readers multiply the tracer's mean time by a stream's calls, so these weights give the least squared error. */
static double joined_overhead(const struct pacing *a, const struct pacing *b)
{
    double of_a = (double)a->streams * a->most_calls * a->most_calls;
    double of_b = (double)b->streams * b->most_calls * b->most_calls;
    return of_b > 0 ? a->overhead + (b->overhead - a->overhead) * of_b / (of_a + of_b) : a->overhead;
}

static double overhead_distance(const struct pacing *a, const struct pacing *b)
{
    double joined = joined_overhead(a, b);
    double for_a = magnitude(joined - a->overhead) * a->most_calls;
    double for_b = magnitude(joined - b->overhead) * b->most_calls;
    return for_a > for_b ? for_a : for_b;
}

/* Returns how much of one stream's time a join would move, or any value above the limit if it exceeds that. */
static double distance(const struct pacing *a, const struct pacing *b, double limit)
{
    double apart = overhead_distance(a, b);
    struct pair pair;
    for (size_t i = 0, j = 0; apart <= limit && next_pair(a, b, &i, &j, &pair);)
        apart += track_distance(&pair);
    if (apart > limit)
        return apart;
    double there = phase_distance(a, b), back = phase_distance(b, a);
    return apart + (there > back ? there : back);
}

static void turn_levels_into_jitter(struct gap_track *track)
{
    /* Two independent values differ by about this much more than either does from their mean. */
    static const double PAIRWISE = 1.4;
    track->jitter += track->total > 0 ? PAIRWISE * track->deviation / track->total : 0;
    gap_track_flatten(track);
}

/* `share` is the fraction of the streams that have the second track. */
static struct gap_track joined_track(struct pair pair, double share)
{
    if (!have_same_levels(&pair)) {
        turn_levels_into_jitter(&pair.a);
        turn_levels_into_jitter(&pair.b);
    }
    const struct gap_track *a = &pair.a, *b = &pair.b;
    struct gap_track joined = *a;
    joined.unit += share * (b->unit - a->unit);
    joined.brief += share * (b->brief - a->brief);
    joined.calls += share * (b->calls - a->calls);
    joined.deviation += share * (b->deviation - a->deviation);
    double mean = mean_of(a) + share * (mean_of(b) - mean_of(a)), within = (a->jitter + b->jitter) / 2;
    double between = mean > 0 ? magnitude(mean_of(a) - mean_of(b)) / mean : 0;
    joined.total = mean * joined.calls;
    joined.jitter = (1 - share) * (1 - share) * a->jitter + share * share * b->jitter +
                    2 * share * (1 - share) * (between > within ? between : within);
    joined.jitter = joined.jitter < 1 ? joined.jitter : 1;
    return joined;
}

static void join(struct arena *arena, struct pacing *into, const struct pacing *from)
{
    if (from->phase_count > into->phase_count) {
        struct pacing coarser = *into;
        *into = *from;
        join(arena, into, &coarser);
        return;
    }
    double gaps[PACE_MOST_PHASES], share = (double)from->streams / (double)(into->streams + from->streams);
    resample(into, from, gaps);
    for (size_t i = 0; i < into->phase_count; i++)
        into->phases[i].gaps += gaps[i] * (double)from->streams;
    struct gap_track *tracks = ARENA_NEW(arena, struct gap_track, into->track_count + from->track_count);
    size_t count = 0;
    struct pair pair;
    for (size_t i = 0, j = 0; next_pair(into, from, &i, &j, &pair);)
        tracks[count++] = joined_track(pair, share);
    into->tracks = tracks;
    into->track_count = count;
    into->overhead = joined_overhead(into, from);
    into->most_calls = into->most_calls > from->most_calls ? into->most_calls : from->most_calls;
    into->streams += from->streams;
    into->reference += share * (from->reference - into->reference);
}

/* Joins each pacing to the nearest of the first ones kept. `now` tracks where each of the `total` originals now is. */
static void join_alike(struct arena *arena, struct pace *pace, double limit, size_t *now, size_t total)
{
    size_t kept = 0, *moved = ARENA_NEW(arena, size_t, pace->count);
    for (size_t i = 0; i < pace->count; i++) {
        struct pacing next = pace->pacings[i];
        double least = limit * next.reference;
        moved[i] = kept;
        for (size_t k = 0; k < smaller(kept, MOST_COMPARED); k++) {
            double apart = distance(&pace->pacings[k], &next, least);
            moved[i] = apart <= least ? k : moved[i];
            least = apart <= least ? apart : least;
        }
        if (moved[i] == kept)
            pace->pacings[kept++] = next;
        else
            join(arena, &pace->pacings[moved[i]], &next);
    }
    pace->count = kept;
    for (size_t i = 0; i < total; i++)
        now[i] = moved[now[i]];
}

static void renumber_tokens(struct arena *arena, struct pacing *pacing, const uint32_t *renumbered)
{
    for (struct gap_track *track = pacing->tracks; track < pacing->tracks + pacing->track_count; track++) {
        track->token = renumbered[track->token];
        track->previous = track->previous == 0 ? 0 : 1 + renumbered[track->previous - 1];
        for (size_t i = 0; i < track->apart_count; i++)
            track->apart[i] = 1 + renumbered[track->apart[i] - 1];
    }
    sort_items(arena, pacing->tracks, pacing->track_count, sizeof *pacing->tracks, gap_track_compare);
}

static uint64_t stream_count(const struct pace *pace)
{
    uint64_t streams = 0;
    for (size_t i = 0; i < pace->count; i++)
        streams += pace->pacings[i].streams;
    return streams;
}

static struct slice joint_membership(struct arena *arena, const struct pace *left, const struct pace *right,
                                     const size_t *now)
{
    struct column members = {0};
    column_append_mapped(arena, &members, left->membership, stream_count(left), now, left->count);
    column_append_mapped(arena, &members, right->membership, stream_count(right), now + left->count, right->count);
    return column_series(arena, &members, arena);
}

static size_t final_size(struct arena *arena, const struct pace *pace)
{
    struct buffer out = {.arena = arena};
    pace_write(pace, true, &out);
    return out.size;
}

struct pace pace_merge(struct arena *arena, struct pace *left, struct pace *right, const uint32_t *renumbered,
                       size_t budget)
{
    size_t total = left->count + right->count, *now = ARENA_NEW(arena, size_t, total);
    struct pace both = {total, ARENA_NEW(arena, struct pacing, total), {NULL, 0}};
    for (size_t i = 0; i < total; i++) {
        now[i] = i;
        both.pacings[i] = i < left->count ? left->pacings[i] : right->pacings[i - left->count];
        if (i >= left->count)
            renumber_tokens(arena, &both.pacings[i], renumbered);
    }
    for (size_t step = 0;; step++, budget *= FAR_PAST) {
        if (budget > 0)
            join_alike(arena, &both, LIMITS[step], now, total);
        both.membership = joint_membership(arena, left, right, now);
        if (budget == 0 || step + 1 == COUNT_OF(LIMITS) || final_size(arena, &both) <= budget)
            return both;
    }
}
