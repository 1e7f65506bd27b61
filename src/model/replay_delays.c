/* Draws the delays of a replay from the gaps of stream_gaps.h. */
#include "model/replay_delays.h"

#include "model/stream_gaps.h"

/* The stream's calls of depth 0, divided by phase. Within a stretch, a brief gap is draw * scale + extra. */
struct stretches {
    size_t at, count;
    struct stretch {
        uint64_t end;
        double scale, extra;
    } items[];
};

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
    track_advance(reader);
    if (!has_jitter(cursor, reader))
        return reader->length;
    double fraction = fraction_of(hash_pair(reader->noise++, 0));
    return reader->length * (1 + reader->track->jitter * (3 * fraction * fraction - 1));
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
            ahead->token->gaps = gaps_of_token(ahead, ahead->token->entity, seed);
        struct gap *gap = gap_find(ahead->token->gaps, ahead->previous);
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
    struct stream_phase phases[STREAM_MOST_PHASES];
    size_t count = stream_phases(ahead, phases);
    for (const struct stream_phase *phase = phases; phase < phases + count; phase++) {
        uint64_t start = ahead->outer_calls;
        double drawn = draw_until(ahead, phase->end, seed);
        if (ahead->outer_calls == start)
            return;
        stretches->items[stretches->count++] =
            drawn > 0 ? (struct stretch){ahead->outer_calls, phase->gaps / drawn, 0}
                      : (struct stretch){ahead->outer_calls, 0, phase->gaps / (double)(ahead->outer_calls - start)};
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
        cursor->token->gaps = gaps_of_token(cursor, cursor->token->entity, seed);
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
    struct gap *gap = gap_find(cursor->token->gaps, cursor->previous);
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
