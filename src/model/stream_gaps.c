#include "model/stream_gaps.h"

#include "base/sort.h"
#include "compress/series_walk.h"
#include "compress/times/log_scale.h"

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

double gap_brief_mean(const struct pacing *pacing, const struct histogram *histogram)
{
    double limit = pacing->longest_brief, sum = 0, count = histogram_total(histogram).count;
    for (const struct bin *bin = histogram->bins; bin < histogram->bins + histogram->bin_count; bin++)
        sum += limit == 0 || bin->sum <= limit * bin->count ? bin->sum : 0;
    return count > 0 ? sum / count : 0;
}

static void take_histogram(rondo_cursor *cursor, struct gap *gap, const struct histogram *histogram)
{
    gap->mean = gap_brief_mean(cursor->pacing, histogram);
    if (cursor->pacing->longest_brief == 0) {
        struct distribution spread = distribution_of(histogram);
        gap->spread = arena_copy(&cursor->view.arena, &spread, sizeof spread);
    }
}

static void take_track(rondo_cursor *cursor, struct gaps *gaps, const struct gap_track *track, uint64_t seed)
{
    struct arena *arena = &cursor->view.arena;
    struct track_reader *reader = ARENA_NEW(arena, struct track_reader, 1);
    reader->track = track;
    reader->noise = hash_pair(hash_pair(seed, cursor->view.stream), (uint64_t)track->token << 32 | track->previous);
    reader->series = series_parse(arena, track->levels);
    series_read(arena, &reader->series, &reader->levels);
    for (size_t i = 0; i < gaps->count && track->previous == 0; i++) {
        gaps->after[i].reader = reader;
        gaps->after[i].mean = track->brief;
    }
    gap_after(gaps, track->previous)->reader = reader;
    gap_after(gaps, track->previous)->mean = track->brief;
}

const struct gap_track *tracks_of_token(const struct pacing *pacing, size_t token, size_t *count)
{
    size_t low = FIRST_INDEX_WHERE(i, 0, pacing->track_count, pacing->tracks[i].token >= token);
    for (*count = 0; low + *count < pacing->track_count && pacing->tracks[low + *count].token == token;)
        ++*count;
    return &pacing->tracks[low];
}

struct gaps *gaps_of_token(rondo_cursor *cursor, size_t token, uint64_t seed)
{
    size_t timer_count, track_count;
    const struct timer *timers = timing_find(cursor->group, token, &timer_count);
    const struct gap_track *tracks = tracks_of_token(cursor->pacing, token, &track_count);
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

void track_read_level(struct track_reader *reader)
{
    const struct gap_track *track = reader->track;
    reader->length = track->unit * log_scale_value(series_next(&reader->levels), GAP_LEVEL_BITS);
    reader->left = track->block;
    if (series_peek(&reader->levels) == reader->levels.value)
        reader->left += track->block * series_next_equal(&reader->levels, INT64_MAX / track->block);
}

uint64_t track_position(const struct track_reader *reader)
{
    return series_position(&reader->levels) * reader->track->block - reader->left;
}

void track_seek(struct track_reader *reader, uint64_t position)
{
    uint64_t block = reader->track->block;
    series_seek(&reader->series, &reader->levels, position / block + 1);
    reader->length = reader->track->unit * log_scale_value(reader->levels.value, GAP_LEVEL_BITS);
    reader->left = block - position % block;
}

struct level_sum {
    struct series_walk walk; /* must be first: the functions below cast it back */
    double sum;
};

/* A run that rises or falls leaves the scale soon, and only a damaged trace has one that goes on from there. */
enum { LEVELS = LOG_SCALE_OCTAVES << GAP_LEVEL_BITS };

static void sum_run(struct series_walk *walk, int64_t first, int64_t delta, uint64_t count)
{
    double *sum = &((struct level_sum *)walk)->sum;
    if (delta == 0)
        *sum += (double)count * log_scale_value(first, GAP_LEVEL_BITS);
    for (uint64_t i = 0; delta != 0 && i < smaller(count, LEVELS); i++)
        *sum += log_scale_value(wrapping_add(first, wrapping_mul(delta, i)), GAP_LEVEL_BITS);
}

static uint64_t sum_rounds(struct series_walk *walk, struct series_range round, int64_t drift, uint64_t rounds)
{
    struct level_sum one = {*walk, 0};
    uint64_t alike = drift == 0 || rounds > LEVELS ? rounds : 1;
    series_walk_range(&one.walk, round);
    ((struct level_sum *)walk)->sum += (double)alike * one.sum;
    return alike;
}

static double sum_of_levels(const struct series *levels, uint64_t from, uint64_t to)
{
    struct level_sum all = {{levels, sum_run, sum_rounds}, 0};
    if (from < to)
        series_walk_range(&all.walk, (struct series_range){from, to, 0});
    return all.sum;
}

double track_sum(const struct track_reader *reader, uint64_t position, uint64_t count)
{
    const struct series *levels = &reader->series;
    uint64_t block = reader->track->block, end = position + count, first = position / block, last = end / block;
    double sum = (double)block * sum_of_levels(levels, first, last);
    if (block > 1)
        sum += (double)(end % block) * sum_of_levels(levels, last, last + 1) -
               (double)(position % block) * sum_of_levels(levels, first, first + 1);
    return reader->track->unit * sum;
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

size_t stream_phases(rondo_cursor *cursor, struct stream_phase phases[STREAM_MOST_PHASES])
{
    struct phase sharp[STREAM_MOST_PHASES];
    size_t sharp_count = sharpen(cursor->pacing, sharp), count = 0;
    double all_calls = 0, calls_so_far = 0, owed = 0, own_calls = (double)count_outer_calls(&cursor->view);
    for (size_t i = 0; i < sharp_count; i++)
        all_calls += sharp[i].calls;
    for (size_t i = 0; i < sharp_count && all_calls > 0; i++) {
        calls_so_far += sharp[i].calls;
        owed += sharp[i].gaps / (double)larger(cursor->pacing->streams, 1);
        uint64_t end = (uint64_t)(own_calls * (calls_so_far / all_calls) + 0.5);
        if (end > (count == 0 ? 0 : phases[count - 1].end)) {
            phases[count++] = (struct stream_phase){end, owed};
            owed = 0;
        }
    }
    return count;
}
