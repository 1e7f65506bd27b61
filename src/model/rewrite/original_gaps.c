#include "model/rewrite/original_gaps.h"

#include "compress/times/log_scale.h"
#include "model/stream_gaps.h"

struct token_pair {
    struct token_pair *next;
    size_t previous;
    double brief; /* only a weight */
    struct track_position *track;
};

struct phase_fit {
    uint64_t end;
    double gaps, weights, calls;
};

struct original_gaps gaps_open(struct view *view, uint64_t calls)
{
    static const struct pacing NONE = {0};
    const struct group *group = view_group(view);
    const struct pacing *pacing = view_pacing(view);
    pacing = pacing == NULL || group == NULL ? &NONE : pacing;
    struct original_gaps gaps = {view,
                                 group,
                                 pacing,
                                 arena_array(&view->arena, view->trace->calls.entity_count, sizeof(void *)),
                                 arena_array(&view->arena, pacing->track_count, sizeof(void *)),
                                 .phases = ARENA_NEW(&view->arena, struct phase_fit, pacing->phase_count + 1)};
    double all = 0, so_far = 0;
    for (size_t i = 0; i < pacing->phase_count; i++)
        all += pacing->phases[i].calls;
    for (size_t i = 0; i < pacing->phase_count && all > 0; i++) {
        so_far += pacing->phases[i].calls;
        gaps.phases[i].end = (uint64_t)((double)calls * (so_far / all) + 0.5);
        gaps.phases[i].gaps = pacing->phases[i].gaps / (double)larger(pacing->streams, 1);
    }
    gaps.phases[pacing->phase_count].end = UINT64_MAX;
    return gaps;
}

static bool applies_after(const struct gap_track *track, size_t previous)
{
    for (size_t i = 0; i < track->apart_count; i++)
        if (track->apart[i] == previous)
            return false;
    return track->previous == 0 || track->previous == previous;
}

static struct track_position *track_of(struct original_gaps *gaps, size_t token)
{
    size_t count;
    const struct gap_track *tracks = tracks_of_token(gaps->pacing, token, &count), *found = NULL;
    for (const struct gap_track *track = tracks; track < tracks + count; track++)
        found = applies_after(track, gaps->previous) ? track : found;
    if (found == NULL)
        return NULL;
    struct track_position **reader = &gaps->readers[found - gaps->pacing->tracks];
    if (*reader == NULL) {
        struct track_position position = {found, .levels = series_reader_of(&gaps->view->arena, found->levels)};
        *reader = arena_copy(&gaps->view->arena, &position, sizeof position);
    }
    return *reader;
}

static double brief_mean(const struct original_gaps *gaps, size_t token)
{
    size_t count = 0;
    const struct timer *timers = gaps->group == NULL ? NULL : timing_find(gaps->group, token, &count);
    const struct histogram *histogram = NULL;
    for (size_t i = 0; i < count && timers[i].kind == TIMER_GAP; i++)
        histogram = i == 0 || timers[i].key == gaps->previous ? &timers[i].histogram : histogram;
    return histogram == NULL ? 0 : gap_brief_mean(gaps->pacing, histogram);
}

/* Returns the pair of a token and the one before it, and moves on by its calls. */
static const struct token_pair *step(struct original_gaps *gaps, size_t token, uint64_t calls)
{
    struct token_pair *pair = gaps->pairs[token];
    while (pair != NULL && pair->previous != gaps->previous)
        pair = pair->next;
    if (pair == NULL) {
        struct token_pair added = {gaps->pairs[token], gaps->previous, .track = track_of(gaps, token)};
        added.brief = added.track != NULL ? added.track->track->brief : brief_mean(gaps, token);
        pair = gaps->pairs[token] = arena_copy(&gaps->view->arena, &added, sizeof added);
    }
    while (gaps->phases[gaps->phase].end <= gaps->calls + calls / 2)
        gaps->phase++;
    gaps->calls += calls;
    gaps->previous = 1 + token;
    return pair;
}

void gaps_weigh(struct original_gaps *gaps, size_t token, uint64_t calls)
{
    double brief = step(gaps, token, calls)->brief;
    gaps->phases[gaps->phase].weights += brief * (double)calls;
    gaps->phases[gaps->phase].calls += (double)calls;
}

/* A phase in which no call was visited passes its time to the next, or at the end to the last. */
void gaps_fit(struct original_gaps *gaps)
{
    double owed = 0;
    for (struct phase_fit *phase = gaps->phases; phase <= gaps->phases + gaps->pacing->phase_count; phase++) {
        owed += phase->gaps;
        phase->gaps = phase->calls > 0 ? owed : 0;
        owed -= phase->gaps;
    }
    gaps->phases[gaps->phase].gaps += owed;
    gaps->phase = gaps->previous = gaps->calls = 0;
}

static double take_long_gaps(struct track_position *position, uint64_t calls)
{
    const struct gap_track *track = position->track;
    double sum = 0;
    position->taken += calls;
    for (uint64_t some; calls > 0; calls -= some) {
        if (position->left == 0) {
            position->left = track->block * series_next_equal(&position->levels, UINT64_MAX / track->block);
            position->length = track->unit * log_scale_value(position->levels.value, GAP_LEVEL_BITS);
        }
        some = smaller(calls, position->left);
        position->left -= some;
        sum += (double)some * position->length;
    }
    return sum;
}

struct taken_gaps gaps_take(struct original_gaps *gaps, size_t token, uint64_t calls)
{
    const struct token_pair *pair = step(gaps, token, calls);
    const struct phase_fit *phase = &gaps->phases[gaps->phase];
    double share = phase->weights > 0 ? pair->brief / phase->weights : 1 / phase->calls;
    return (struct taken_gaps){phase->gaps * share * (double)calls,
                               pair->track == NULL ? 0 : take_long_gaps(pair->track, calls), pair->track};
}
