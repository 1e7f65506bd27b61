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
        struct distribution distribution;
    } after[];
};

/* The stream's calls of depth 0, cut where its epochs end. A delay is draw * scale + extra. */
struct pace {
    size_t at;
    struct phase {
        uint64_t end;
        double scale, extra;
    } phases[TIMING_EPOCHS];
};

static struct gaps *gaps_of(rondo_cursor *cursor, uint64_t seed)
{
    size_t count;
    const struct timer *timers = timing_find(cursor->group, cursor->token->entity, &count);
    struct gaps *gaps = arena_array(&cursor->view.arena, sizeof *gaps + (count + 1) * sizeof(struct gap), 1);
    for (size_t i = 0; i < count && timers[i].kind == TIMER_GAP; i++)
        gaps->after[gaps->count++] =
            (struct gap){timers[i].key, hash_pair(seed, 0), distribution_of(&timers[i].histogram)};
    return gaps;
}

/* Steps of the golden ratio spread evenly over a histogram, so that a rare long delay comes as often as it did. All
 * ranks draw alike, or each step of a synchronised job would last as long as its unluckiest rank's draw. */
static double draw(rondo_cursor *cursor, uint64_t seed)
{
    if (UNLIKELY(cursor->token->gaps == NULL))
        cursor->token->gaps = gaps_of(cursor, seed);
    struct gaps *gaps = cursor->token->gaps;
    struct gap *gap = &gaps->after[0];
    for (size_t i = 1; i < gaps->count; i++)
        if (gaps->after[i].previous == cursor->previous)
            gap = &gaps->after[i];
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

/* `ahead` is before the first call of the same stream, and makes the draws that the cursor will make. */
static void fit_phases(rondo_cursor *ahead, uint64_t seed, struct pace *pace)
{
    const struct group *group = ahead->group;
    double group_calls = 0, calls_so_far = 0, owed = 0, own_calls = (double)count_outer_calls(&ahead->view);
    for (size_t e = 0; e < TIMING_EPOCHS; e++)
        group_calls += group->epochs[e][PACE_CALLS];
    for (size_t e = 0; e < TIMING_EPOCHS; e++) {
        calls_so_far += group->epochs[e][PACE_CALLS];
        owed += group->epochs[e][PACE_GAPS] / (double)larger(group->streams, 1);
        uint64_t start = ahead->outer_calls,
                 end = group_calls > 0 ? (uint64_t)(own_calls * (calls_so_far / group_calls) + 0.5) : 0;
        double drawn = 0;
        while (ahead->outer_calls < end && cursor_advance(ahead))
            drawn += ahead->token->depth == 0 ? draw(ahead, seed) : 0;
        pace->phases[e] = (struct phase){ahead->outer_calls, 1, 0};
        if (ahead->outer_calls == start)
            continue;
        if (drawn > 0)
            pace->phases[e].scale = owed / drawn;
        else
            pace->phases[e].extra = owed / (double)(ahead->outer_calls - start);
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
    if (ahead == NULL || !try_fit(ahead, cursor->view.stream, seed, cursor->pace))
        cursor->pace->phases[0] = (struct phase){UINT64_MAX, 1, 0};
    rondo_cursor_close(ahead);
    return true;
}

double rondo_cursor_draw_delay(rondo_cursor *cursor, uint64_t seed)
{
    if (cursor->token == NULL || cursor->group == NULL || cursor->token->depth > 0)
        return 0;
    if (UNLIKELY(cursor->token->gaps == NULL || cursor->pace == NULL) && !prepare(cursor, seed))
        return 0;
    struct pace *pace = cursor->pace;
    while (pace->at + 1 < TIMING_EPOCHS && cursor->outer_calls > pace->phases[pace->at].end)
        pace->at++;
    return (draw(cursor, seed) * pace->phases[pace->at].scale + pace->phases[pace->at].extra) * 1e-9;
}
