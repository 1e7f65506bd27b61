#include "model/gap_totals.h"

#include "compress/times/log_scale.h"
#include "model/stream_gaps.h"

struct filler {
    struct gap_total *next, *end;
    const struct group **group;
};

static double spread_of(const struct group *group, const struct gap_total *total)
{
    size_t count;
    const struct timer *timers = timing_find(group, total->token, &count);
    const struct histogram *histogram = NULL;
    for (size_t i = 0; i < count && timers[i].kind == TIMER_GAP; i++)
        histogram = timers[i].key == 0 || timers[i].key == total->previous ? &timers[i].histogram : histogram;
    if (histogram == NULL)
        return 0;
    struct bin all = histogram_total(histogram);
    double distances = 0;
    for (size_t i = 0; all.count > 0 && i < histogram->bin_count; i++)
        distances += magnitude(histogram->bins[i].sum - histogram->bins[i].count * all.sum / all.count);
    return all.count > 0 ? distances / all.count * (double)total->count * 1e-9 : 0;
}

static struct gap *gap_of(rondo_cursor *cursor, struct table *by_token, const struct gap_total *total)
{
    struct arena *arena = &cursor->view.arena;
    if (table_get(arena, by_token, total->token) == 0)
        table_put(arena, by_token, total->token, arena_ref(arena, gaps_of_token(cursor, total->token, 0)));
    return gap_find(arena_at(arena, (ref)table_get(arena, by_token, total->token)), total->previous);
}

/* Pairs that share a track, or a pair that comes twice, take its long gaps one after the other. */
static double take_long_gaps(struct track_reader *reader, uint64_t count)
{
    uint64_t position = track_position(reader) & INT64_MAX;
    track_seek(reader, (position + count) & INT64_MAX);
    return track_sum(reader, position, count & (INT64_MAX >> 1));
}

static void fill_stream(rondo_cursor *cursor, void *data)
{
    struct filler *filler = data;
    struct gap_total *first = filler->next;
    while (filler->next < filler->end && filler->next->stream == cursor->view.stream)
        filler->next++;
    if (first == filler->next || cursor->group == NULL || cursor->pacing == NULL)
        return;
    *filler->group = *filler->group != NULL ? *filler->group : cursor->group;
    struct table by_token = {0};
    struct stream_phase phases[STREAM_MOST_PHASES];
    double brief = 0, weight = 0;
    for (size_t i = stream_phases(cursor, phases); i-- > 0;)
        brief += phases[i].gaps;
    for (const struct gap_total *total = first; total < filler->next; total++)
        weight += gap_weight(gap_of(cursor, &by_token, total)) * (double)total->count;
    for (struct gap_total *total = first; total < filler->next; total++) {
        struct gap *gap = gap_of(cursor, &by_token, total);
        total->seconds = 1e-9 * (brief * gap_weight(gap) * (double)total->count / weight +
                                 (gap->reader == NULL ? 0 : take_long_gaps(gap->reader, total->count)));
        total->overhead = 1e-9 * cursor->pacing->overhead * (double)total->count;
        total->spread = spread_of(cursor->group, total);
    }
}

bool gap_totals_fill(rondo_cursor *cursor, int64_t rank, struct gap_total *totals, size_t count,
                     const struct group **group)
{
    *group = NULL;
    return cursor_visit_streams(cursor, rank, fill_stream, &(struct filler){totals, totals + count, group});
}
