/* Draws the computation before each call, and scales the draws to the timeline.
 *
 * Histograms alone would spread a rank's slow phases over the whole run. Where the slow rank changes from phase to
 * phase, the ranks would then be slow together, and a replay would finish early. */
#include "format/cursor.h"

/* A token's gaps, by the token that came before. */
struct gaps {
    size_t count;
    struct gap {
        size_t previous;
        uint64_t point;
        double mean;
        struct distribution distribution;
    } after[];
};

/* The stream's calls of depth 0, in stretches. A delay is draw * scale + extra. */
struct pace {
    size_t at, count;
    struct stretch {
        uint64_t end;
        double scale, extra;
    } stretches[2 * TIMING_PHASES];
};

static struct gaps *gaps_of(rondo_cursor *cursor, uint64_t seed)
{
    size_t count;
    const struct timer *timers = timing_find(cursor->group, cursor->token->entity, &count);
    struct gaps *gaps = arena_array(&cursor->view.arena, sizeof *gaps + (count + 1) * sizeof(struct gap), 1);
    for (size_t i = 0; i < count && timers[i].kind == TIMER_GAP; i++) {
        struct bin total = histogram_total(&timers[i].histogram);
        gaps->after[gaps->count++] =
            (struct gap){timers[i].key, hash_pair(seed, 0), total.count > 0 ? total.sum / total.count : 0,
                         distribution_of(&timers[i].histogram)};
    }
    return gaps;
}

/* Steps of the golden ratio spread evenly over a histogram, so that a rare long delay comes as often as it did. All
 * ranks draw alike, or each step of a synchronised job would last as long as its unluckiest rank's draw. */
ALWAYS_INLINE double draw(rondo_cursor *cursor, uint64_t seed)
{
    if (UNLIKELY(cursor->token->gaps == NULL))
        cursor->token->gaps = gaps_of(cursor, seed);
    struct gaps *gaps = cursor->token->gaps;
    struct gap *gap = &gaps->after[0];
    for (size_t i = 1; i < gaps->count; i++)
        if (gaps->after[i].previous == cursor->previous)
            gap = &gaps->after[i];
    if (cursor->draws_means)
        return gap->mean;
    gap->point += 0x9e3779b97f4a7c15U;
    return distribution_draw(&gap->distribution, (double)(int64_t)(gap->point >> 11) * 0x1p-53);
}

static uint64_t count_outer_calls(struct view *view)
{
    size_t count;
    const struct use *uses = view_uses(view, &count);
    uint64_t calls = 0;
    for (size_t i = 0; i < count; i++)
        if (view->trace->part.entities[uses[i].entity].type == ENTITY_TOKEN &&
            token_depth(view->trace, uses[i].entity) == 0)
            calls += uses[i].count;
    return calls;
}

static double mean_gap(struct phase phase)
{
    return phase.calls > 0 ? phase.gaps / phase.calls : -1;
}

/* A phase whose mean lies between those of its neighbours most likely holds the step from one to the other. Spreading
 * it evenly would have the old and the new slow rank work side by side. Returns how many phases there now are. */
static size_t sharpen(const struct phase *phases, struct phase *sharp)
{
    size_t count = 0;
    for (size_t i = 0; i < TIMING_PHASES; i++) {
        double before = i > 0 ? mean_gap(phases[i - 1]) : -1,
               after = i + 1 < TIMING_PHASES ? mean_gap(phases[i + 1]) : -1;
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

/* `ahead` is before the first call of the same stream, and makes the draws that the cursor will make. */
static void fit_phases(rondo_cursor *ahead, uint64_t seed, struct pace *pace)
{
    struct phase phases[2 * TIMING_PHASES];
    size_t count = sharpen(ahead->group->phases, phases);
    double group_calls = 0, calls_so_far = 0, owed = 0, own_calls = (double)count_outer_calls(&ahead->view);
    for (size_t i = 0; i < count; i++)
        group_calls += phases[i].calls;
    for (size_t i = 0; i < count && group_calls > 0; i++) {
        calls_so_far += phases[i].calls;
        owed += phases[i].gaps / (double)larger(ahead->group->streams, 1);
        uint64_t start = ahead->outer_calls, end = (uint64_t)(own_calls * (calls_so_far / group_calls) + 0.5);
        double drawn = 0;
        while (ahead->outer_calls < end && cursor_advance(ahead))
            drawn += ahead->token->depth == 0 ? draw(ahead, seed) : 0;
        if (ahead->outer_calls == start)
            continue;
        pace->stretches[pace->count++] =
            drawn > 0 ? (struct stretch){ahead->outer_calls, owed / drawn, 0}
                      : (struct stretch){ahead->outer_calls, 0, owed / (double)(ahead->outer_calls - start)};
        owed = 0;
    }
}

static bool try_fit(rondo_cursor *ahead, uint64_t stream, uint64_t seed, struct pace *pace)
{
    jmp_buf jump;
    if (!VIEW_TRY(&ahead->view, jump))
        return false;
    cursor_select(ahead, stream);
    fit_phases(ahead, seed, pace);
    return true;
}

static __attribute__((noinline)) bool prepare(rondo_cursor *cursor, uint64_t seed)
{
    jmp_buf jump;
    if (!VIEW_TRY(&cursor->view, jump))
        return false;
    if (cursor->token->gaps == NULL)
        cursor->token->gaps = gaps_of(cursor, seed);
    if (cursor->pace != NULL)
        return true;
    cursor->pace = ARENA_NEW(&cursor->view.arena, struct pace, 1);
    rondo_cursor *ahead = rondo_cursor_open(cursor->view.trace, NULL);
    if (ahead != NULL)
        ahead->draws_means = cursor->draws_means;
    if (ahead == NULL || !try_fit(ahead, cursor->view.stream, seed, cursor->pace) || cursor->pace->count == 0)
        cursor->pace->stretches[0] = (struct stretch){UINT64_MAX, 1, 0};
    rondo_cursor_close(ahead);
    return true;
}

double rondo_cursor_draw_delay(rondo_cursor *cursor, uint64_t seed)
{
    if (cursor->token == NULL || cursor->group == NULL || cursor->token->depth > 0)
        return 0;
    if (cursor->timed != NULL)
        return cursor->exact_gap;
    if (UNLIKELY(cursor->token->gaps == NULL || cursor->pace == NULL) && !prepare(cursor, seed))
        return 0;
    struct pace *pace = cursor->pace;
    while (pace->at + 1 < pace->count && cursor->outer_calls > pace->stretches[pace->at].end)
        pace->at++;
    return (draw(cursor, seed) * pace->stretches[pace->at].scale + pace->stretches[pace->at].extra) * 1e-9;
}
