/* A call's delay has two parts. Long gaps are stored in order, in a *track*. Brief gaps are stored only as a sum for
 * each *phase* of the stream, which the calls share in proportion to their histograms. See
 * compress/times/replay_pacing.h. */
#include "model/replay_delays.h"

#include "compress/times/log_scale.h"
#include "format/reader/cursor.h"

struct track_reader {
    const struct gap_track *track;
    struct series_reader levels;
    uint64_t left; /* how many more calls have this length */
    double length;
    uint64_t noise;
};

/* The gaps before one token when it follows the token `previous`. */
struct gap {
    size_t previous;
    double mean;                 /* of the brief gaps */
    struct distribution *spread; /* set if the stream has no tracks, so that long gaps are drawn from this too */
    uint64_t point;
    struct track_reader *reader; /* NULL if no gap is long */
};

/* All gaps before one token. after[0] covers every predecessor that has no entry of its own. */
struct gaps {
    size_t count;
    uint64_t endless; /* a counter that never runs out, for a fixed draw that has no track */
    struct gap after[];
};

/* The stream's calls of depth 0, divided by phase. Within a stretch, a brief gap is draw * scale + extra. */
struct stretches {
    size_t at, count;
    struct stretch {
        uint64_t end;
        double scale, extra;
    } items[];
};

/* Finds or adds the entry for a predecessor. A new entry starts as a copy of after[0]. */
static struct gap *gap_after(struct gaps *gaps, size_t previous)
{
    struct gap *gap = gaps->after;
    while (gap < gaps->after + gaps->count && gap->previous != previous)
        gap++;
    if (gap == gaps->after + gaps->count) {
        *gap = gaps->after[0];
        gap->previous = previous;
        gaps->count++;
    }
    return gap;
}

static void take_histogram(rondo_cursor *cursor, struct gap *gap, const struct histogram *histogram)
{
    double limit = cursor->pacing->longest_brief, sum = 0, count = histogram_total(histogram).count;
    for (const struct bin *bin = histogram->bins; bin < histogram->bins + histogram->bin_count; bin++)
        sum += limit == 0 || bin->sum <= limit * bin->count ? bin->sum : 0;
    gap->mean = count > 0 ? sum / count : 0;
    if (limit == 0) {
        struct distribution spread = distribution_of(histogram);
        gap->spread = arena_copy(&cursor->view.arena, &spread, sizeof spread);
    }
}

static void take_track(rondo_cursor *cursor, struct gaps *gaps, const struct gap_track *track, uint64_t seed)
{
    struct arena *arena = &cursor->view.arena;
    struct series levels = series_parse(arena, track->levels);
    struct track_reader *reader = ARENA_NEW(arena, struct track_reader, 1);
    reader->track = track;
    reader->noise = hash_pair(hash_pair(seed, cursor->view.stream), (uint64_t)track->token << 32 | track->previous);
    series_read(arena, &levels, &reader->levels);
    for (size_t i = 0; i < gaps->count && track->previous == 0; i++) {
        gaps->after[i].reader = reader;
        gaps->after[i].mean = track->brief;
    }
    gap_after(gaps, track->previous)->reader = reader;
    gap_after(gaps, track->previous)->mean = track->brief;
}

static const struct gap_track *find_tracks(const struct pacing *pacing, size_t token, size_t *count)
{
    size_t low = 0;
    for (size_t high = pacing->track_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (pacing->tracks[middle].token < token)
            low = middle + 1;
        else
            high = middle;
    }
    for (*count = 0; low + *count < pacing->track_count && pacing->tracks[low + *count].token == token;)
        ++*count;
    return &pacing->tracks[low];
}

static struct gaps *gaps_of(rondo_cursor *cursor, uint64_t seed)
{
    size_t timer_count, track_count;
    const struct timer *timers = timing_find(cursor->group, cursor->token->entity, &timer_count);
    const struct gap_track *tracks = find_tracks(cursor->pacing, cursor->token->entity, &track_count);
    size_t most = 1 + timer_count + track_count * (1 + GAP_PREDECESSORS);
    struct gaps *gaps = arena_array(&cursor->view.arena, sizeof *gaps + most * sizeof(struct gap), 1);
    gaps->endless = UINT64_MAX;
    gaps->after[gaps->count++].point = hash_pair(seed, 0);
    if (timer_count > 0 && timers->kind == TIMER_GAP)
        take_histogram(cursor, gaps->after, &timers->histogram);
    for (size_t i = 0; i < timer_count && timers[i].kind == TIMER_GAP; i++)
        take_histogram(cursor, gap_after(gaps, timers[i].key), &timers[i].histogram);
    for (const struct gap_track *track = tracks; track < tracks + track_count; track++) {
        double means[GAP_PREDECESSORS] = {0};
        for (size_t i = 0; i < track->apart_count; i++)
            means[i] = gap_after(gaps, track->apart[i])->mean;
        take_track(cursor, gaps, track, seed);
        for (size_t i = 0; i < track->apart_count; i++) {
            gap_after(gaps, track->apart[i])->reader = NULL;
            gap_after(gaps, track->apart[i])->mean = means[i];
        }
    }
    return gaps;
}

ALWAYS_INLINE struct gap *gap_at(const rondo_cursor *cursor)
{
    struct gaps *gaps = cursor->token->gaps;
    for (struct gap *gap = gaps->after + 1; gap < gaps->after + gaps->count; gap++)
        if (gap->previous == cursor->previous)
            return gap;
    return gaps->after;
}

static double fraction_of(uint64_t bits)
{
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

/* Steps of the golden ratio spread evenly over a histogram, so that a rare long delay comes as often as it did. All
 * ranks draw alike. Otherwise each step of a synchronised job would last as long as the longest draw of any rank. */
ALWAYS_INLINE double draw_brief(const rondo_cursor *cursor, struct gap *gap)
{
    if (LIKELY(gap->spread == NULL) || cursor->draws_means)
        return gap->mean;
    gap->point += 0x9e3779b97f4a7c15U;
    return distribution_draw(gap->spread, fraction_of(gap->point));
}

static void read_level(struct track_reader *reader)
{
    const struct gap_track *track = reader->track;
    reader->length = track->unit * log_scale_value(series_next(&reader->levels), GAP_LEVEL_BITS);
    reader->left = track->block;
    if (series_peek(&reader->levels) == reader->levels.value)
        reader->left += track->block * series_next_equal(&reader->levels, UINT64_MAX / track->block - 1);
}

/* A few long gaps that were averaged over many calls leave a delay that is too short to vary. */
static bool has_jitter(const rondo_cursor *cursor, const struct track_reader *reader)
{
    enum { SHORTEST_VARIED = 100 };
    return reader->length >= SHORTEST_VARIED && !cursor->draws_means;
}

/* Each stream has its own jitter. For a uniform f, 3 * f * f has a mean of 1, and two such values differ by 1 on
 * average. So the mean gap is kept, and two gaps differ by `jitter` on average. */
static double draw_long(const rondo_cursor *cursor, struct track_reader *reader)
{
    if (reader->left == 0)
        read_level(reader);
    reader->left--;
    if (!has_jitter(cursor, reader))
        return reader->length;
    double fraction = fraction_of(hash_pair(reader->noise++, 0));
    return reader->length * (1 + reader->track->jitter * (3 * fraction * fraction - 1));
}

static uint64_t count_outer_calls(struct view *view)
{
    size_t count;
    const struct use *uses = view_uses(view, &count);
    uint64_t calls = 0;
    for (size_t i = 0; i < count; i++)
        if (view->trace->calls.entities[uses[i].entity].type == ENTITY_TOKEN &&
            token_depth(view->trace, uses[i].entity) == 0)
            calls += uses[i].count;
    return calls;
}

static double mean_gap(struct phase phase)
{
    return phase.calls > 0 ? phase.gaps / phase.calls : -1;
}

/* Splits each short phase whose mean gap lies between those of its neighbours, since it most likely holds the step from
 * one to the other. An even spread would let the old and the new slow rank compute at the same time. Returns the new
 * number of phases. */
static size_t sharpen(const struct pacing *pacing, struct phase *sharp)
{
    const struct phase *phases = pacing->phases;
    size_t count = 0;
    for (size_t i = 0; i < pacing->phase_count; i++) {
        double before = i > 0 ? mean_gap(phases[i - 1]) : -1,
               after = i + 1 < pacing->phase_count ? mean_gap(phases[i + 1]) : -1;
        double share =
            before < 0 || after < 0 || before == after ? 0 : (mean_gap(phases[i]) - after) / (before - after);
        bool is_brief = share > 0 && phases[i].calls < phases[i - 1].calls && phases[i].calls < phases[i + 1].calls;
        struct phase first = {0, 0};
        if (is_brief && share < 1)
            sharp[count++] = first = (struct phase){share * phases[i].calls, share * phases[i].calls * before};
        sharp[count++] = (struct phase){phases[i].calls - first.calls, phases[i].gaps - first.gaps};
    }
    return count;
}

/* Returns the sum of the draws up to call number `end` of depth 0. A run of equal draws is taken in one step. */
static double draw_until(rondo_cursor *ahead, uint64_t end, uint64_t seed)
{
    double drawn = 0;
    while (ahead->outer_calls < end) {
        if (ahead->repeats_left == 0 && cursor_next_single(ahead))
            cursor_take_from_run(ahead);
        else if (!cursor_advance(ahead))
            break;
        if (ahead->token->depth > 0) {
            ahead->repeats_left = 0;
            continue;
        }
        if (UNLIKELY(ahead->token->gaps == NULL))
            ahead->token->gaps = gaps_of(ahead, seed);
        struct gap *gap = gap_at(ahead);
        uint64_t alike = gap->spread == NULL && ahead->previous == ahead->latest
                             ? smaller(ahead->repeats_left, end - ahead->outer_calls)
                             : 0;
        ahead->repeats_left -= alike;
        ahead->outer_calls += alike;
        drawn += (double)(1 + alike) * draw_brief(ahead, gap);
    }
    return drawn;
}

/* Scales each phase to its recorded sum. `ahead` is at the start of the stream, and makes the same draws as the
 * cursor. */
static void fit_phases(rondo_cursor *ahead, uint64_t seed, struct stretches *stretches)
{
    struct phase phases[2 * PACE_MOST_PHASES];
    size_t count = sharpen(ahead->pacing, phases);
    double all_calls = 0, calls_so_far = 0, owed = 0, own_calls = (double)count_outer_calls(&ahead->view);
    for (size_t i = 0; i < count; i++)
        all_calls += phases[i].calls;
    for (size_t i = 0; i < count && all_calls > 0; i++) {
        calls_so_far += phases[i].calls;
        owed += phases[i].gaps / (double)larger(ahead->pacing->streams, 1);
        uint64_t start = ahead->outer_calls;
        double drawn = draw_until(ahead, (uint64_t)(own_calls * (calls_so_far / all_calls) + 0.5), seed);
        if (ahead->outer_calls == start)
            continue;
        stretches->items[stretches->count++] =
            drawn > 0 ? (struct stretch){ahead->outer_calls, owed / drawn, 0}
                      : (struct stretch){ahead->outer_calls, 0, owed / (double)(ahead->outer_calls - start)};
        owed = 0;
    }
}

static bool try_fit(rondo_cursor *ahead, uint64_t stream, uint64_t seed, struct stretches *stretches)
{
    jmp_buf jump;
    if (!VIEW_TRY(&ahead->view, jump))
        return false;
    cursor_select(ahead, stream);
    fit_phases(ahead, seed, stretches);
    return true;
}

static __attribute__((noinline)) bool prepare(rondo_cursor *cursor, uint64_t seed)
{
    jmp_buf jump;
    if (!VIEW_TRY(&cursor->view, jump))
        return false;
    if (cursor->token->gaps == NULL)
        cursor->token->gaps = gaps_of(cursor, seed);
    if (cursor->brief != NULL)
        return true;
    cursor->brief = arena_array(
        &cursor->view.arena, sizeof *cursor->brief + (2 * cursor->pacing->phase_count + 1) * sizeof(struct stretch), 1);
    if (cursor->cache_owner->ahead == NULL)
        cursor->cache_owner->ahead = cursor_open_beside(cursor);
    rondo_cursor *ahead = cursor->cache_owner->ahead;
    if (ahead != NULL)
        ahead->draws_means = cursor->draws_means;
    if (ahead == NULL || !try_fit(ahead, cursor->view.stream, seed, cursor->brief) || cursor->brief->count == 0)
        cursor->brief->items[0] = (struct stretch){UINT64_MAX, 1, 0};
    return true;
}

/* Saves a draw with no random part, for delays_draw() to repeat. A random draw cancels a saved one with the same
 * track. */
static void fix_draw(rondo_cursor *cursor, const struct gap *gap, double long_part)
{
    struct symbol_reader *token = cursor->token;
    if (gap->spread == NULL && (gap->reader == NULL || !has_jitter(cursor, gap->reader)))
        token->fixed =
            (struct fixed_draw){1 + cursor->previous, gap->reader == NULL ? &token->gaps->endless : &gap->reader->left,
                                gap->mean, long_part};
    else if (gap->reader != NULL && token->fixed.left == &gap->reader->left)
        token->fixed.after = 0;
}

double rondo_cursor_draw_delay(rondo_cursor *cursor, uint64_t seed)
{
    if (cursor->token == NULL || cursor->group == NULL || cursor->pacing == NULL || cursor->token->depth > 0)
        return 0;
    if (cursor->timed != NULL)
        return cursor->exact_gap;
    if (UNLIKELY(cursor->token->gaps == NULL || cursor->brief == NULL) && !prepare(cursor, seed))
        return 0;
    struct stretches *brief = cursor->brief;
    while (UNLIKELY(cursor->outer_calls > brief->items[brief->at].end) && brief->at + 1 < brief->count)
        brief->at++;
    struct gap *gap = gap_at(cursor);
    cursor->stretch_calls = brief->items[brief->at].end;
    cursor->scale = brief->items[brief->at].scale * 1e-9;
    cursor->extra = brief->items[brief->at].extra * 1e-9;
    double long_part = gap->reader == NULL ? 0 : draw_long(cursor, gap->reader) * 1e-9;
    fix_draw(cursor, gap, long_part);
    return draw_brief(cursor, gap) * cursor->scale + cursor->extra + long_part;
}

double delays_draw(rondo_cursor *cursor, uint64_t seed)
{
    const struct fixed_draw *fixed = &cursor->token->fixed;
    if (UNLIKELY(fixed->after != 1 + cursor->previous || cursor->outer_calls > cursor->stretch_calls ||
                 *fixed->left == 0))
        return rondo_cursor_draw_delay(cursor, seed);
    --*fixed->left;
    return fixed->brief * cursor->scale + cursor->extra + fixed->long_part;
}

double delays_loading(const rondo_trace *trace)
{
    return (double)trace->job.loading * 1e-9;
}

double delays_usual_gap(const rondo_cursor *cursor, size_t token)
{
    size_t count = 0;
    const struct timer *timers = cursor->group == NULL ? NULL : timing_find(cursor->group, token, &count);
    double most = 0, median = 0;
    for (size_t i = 0; i < count && timers[i].kind == TIMER_GAP; i++) {
        struct distribution spread = distribution_of(&timers[i].histogram);
        double calls = histogram_total(&timers[i].histogram).count;
        median = calls > most ? distribution_draw(&spread, 0.5) : median;
        most = calls > most ? calls : most;
    }
    return median * 1e-9;
}

double delays_overhead(const rondo_cursor *cursor)
{
    return cursor->pacing == NULL ? 0 : cursor->pacing->overhead * 1e-9;
}
