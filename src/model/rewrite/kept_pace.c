/* Works out the gaps before the calls that a class keeps, and when in the run those calls took place.
 *
 * The time of a call that is left out goes to the gap before the next call that is kept. A long stream is walked in
 * about RESOLUTION parts. Each part keeps its time, and so does each pair of tokens within it. */
#include "base/sort.h"
#include "compress/times/replay_pacing_export.h"
#include "format/token_traits.h"
#include "model/rewrite/original_gaps.h"
#include "model/rewrite/rewrite_state.h"
#include "model/rewrite/round_walk.h"
#include "model/rewrite/walked_durations.h"

/* Up to SINGLE_CALLS, over all classes, are visited one by one. Ticks are as fine as in the trace writer. */
enum { RESOLUTION = 256, SINGLE_CALLS = 1 << 14, TICKS_PER_NANOSECOND = 16, LONG_GAP_NANOSECONDS = 12000 };
enum { SLICES = IO_SLICES, SLICES_PER_BUCKET = SLICES / TIMING_BUCKETS };
_Static_assert((int)SLICES == (int)TIMELINE_BUCKETS, "the slices also serve as a recorder's time buckets");

struct timed_token {
    size_t number; /* 1 + its draft if it is kept, at depth 0; or else 0 */
    enum activity activity;
    struct walked_durations durations;
    struct token *recorded;
};

/* Calls that are kept, after one token. Times are sums over those calls, in nanoseconds. */
struct kept_run {
    const struct timed_token *token, *previous;
    uint64_t calls;
    double time, gaps;
    bool is_unchanged; /* no call before them was left out, so `original` has all of their gaps */
    struct taken_gaps original;
};

/* Where a weighted round began among the kept runs, and where its first call of depth 0 came, or SIZE_MAX. */
struct open_round {
    size_t first, first_outer;
};

struct timing_walk {
    struct round_walk walk;
    struct rewrite *rewrite;
    const struct class_symbols *symbols;
    struct original_gaps gaps;
    struct timed_token **timed; /* by original entity */
    const struct timed_token *previous;
    bool has_lost_call; /* the latest call of depth 0 was left out */
    /* Time that no gap has yet: before the current call of depth 0, within it, and too much given to earlier gaps. */
    double owed, inside, excess;
    struct vector runs; /* since the outermost weighted round began */
    struct open_round rounds[ROUND_LEVELS];
    double clock, slice_width;
    double slices[SLICES][MEASURES];
    struct stream *recorder; /* NULL if the pace stays */
    ref *tokens;             /* by draft: the recorder's */
    struct table numbers;    /* the reverse: 1 + the draft */
};

/* Returns NULL for a token that is beneath others both before and after. */
static struct timed_token *timed_token_of(struct timing_walk *timing, size_t token)
{
    struct rewrite *rewrite = timing->rewrite;
    struct view *view = &rewrite->view;
    bool is_outer =
        timing->symbols->is_kept[token] && draft_at(rewrite, rewrite->numbers[token] - 1)->entity.bytes.data[0] == 0;
    if (timing->timed[token] != NULL || (!is_outer && token_depth(rewrite->trace, token) > 0))
        return timing->timed[token];
    struct timed_token *timed = timing->timed[token] = ARENA_NEW(&view->arena, struct timed_token, 1);
    timed->number = is_outer ? rewrite->numbers[token] : 0;
    timed->activity = token_traits_of(&token_function(rewrite->trace, token)->layout).activity;
    timed->durations = walked_durations_of(view, timing->symbols, token);
    if (timed->number != 0 && timing->recorder != NULL) {
        timed->recorded = stream_token(timing->recorder, &(struct token_key){.function = (ref)timed->number},
                                       &(struct token_traits){0});
        if (timed->recorded == NULL)
            arena_fail(&view->arena, ARENA_NO_MEMORY);
        timing->tokens[timed->number - 1] = arena_ref(&timing->recorder->arena, timed->recorded);
        table_put(&view->arena, &timing->numbers, timing->tokens[timed->number - 1], timed->number);
    }
    return timed;
}

static size_t slice_at(const struct timing_walk *timing, double time)
{
    double slice = time / timing->slice_width;
    return slice < SLICES - 1 ? (size_t)(slice > 0 ? slice : 0) : SLICES - 1;
}

/* Moves the clock on by the times among the measures, and divides the measures among the slices that it passes. */
static void pass_time(struct timing_walk *timing, const double measures[PACE_CALLS])
{
    double start = timing->clock,
           length = measures[TIME_COMPUTING] + measures[TIME_COMMUNICATING] + measures[TIME_IN_IO];
    timing->clock += length;
    size_t first = slice_at(timing, start), last = slice_at(timing, timing->clock);
    for (size_t slice = first; slice <= last; slice++) {
        double from = slice == first ? start : (double)slice * timing->slice_width,
               to = slice == last ? timing->clock : (double)(slice + 1) * timing->slice_width;
        double share = first == last ? 1 : (to - from) / length;
        for (size_t m = 0; m < PACE_CALLS; m++)
            timing->slices[slice][m] += measures[m] * share;
    }
}

static uint64_t ticks_of(double nanoseconds)
{
    return nanoseconds > 0 && nanoseconds < 1e17 ? (uint64_t)(nanoseconds * TICKS_PER_NANOSECOND + 0.5) : 0;
}

/* Returns the part of the gaps that is brief. A track's attachment is the one tally that got its gaps, or the track. */
static double record_gaps(struct timing_walk *timing, const struct kept_run *run, double gaps)
{
    struct stream *recorder = timing->recorder;
    recorder->state->previous = run->previous == NULL ? 0 : timing->tokens[run->previous->number - 1];
    struct keyed_tally *entry = stream_gaps(recorder, run->token->recorded);
    double long_part = gaps > (double)(LONG_GAP_NANOSECONDS >> entry->limit_shift) * (double)run->calls ? gaps : 0;
    if (run->is_unchanged && timing->gaps.pacing->longest_brief > 0)
        long_part = run->original.long_part < gaps ? run->original.long_part : gaps;
    stream_add_gaps(recorder, entry, run->calls, ticks_of(gaps), ticks_of(long_part));
    struct track_position *track = run->original.track;
    if (track != NULL)
        track->attachment = run->is_unchanged && (track->attachment == NULL || track->attachment == entry)
                                ? (void *)entry
                                : (void *)track;
    return gaps - long_part;
}

static void flush_runs(struct timing_walk *timing)
{
    const struct kept_run *runs = VECTOR_ITEMS(&timing->walk.view->arena, &timing->runs, struct kept_run);
    double measures[MEASURES] = {0};
    for (const struct kept_run *run = runs; run < runs + timing->runs.count; run++) {
        /* The calls beneath one that is left out may have longer estimates than it has. */
        double gaps = run->gaps > timing->excess ? run->gaps - timing->excess : 0, calls = (double)run->calls;
        timing->excess += gaps - run->gaps;
        measures[TIME_COMPUTING] += gaps;
        measures[measure_of(run->token->activity)] += run->time;
        double io_calls = run->token->activity == ACTIVITY_COMMUNICATION ? 0 : calls;
        measures[IO_CALLS] += io_calls;
        measures[run->token->activity == ACTIVITY_READ ? BYTES_READ : BYTES_WRITTEN] +=
            run->token->durations.mean_bytes * io_calls;
        measures[PACE_CALLS] += calls;
        measures[PACE_GAPS] += timing->recorder == NULL ? 0 : record_gaps(timing, run, gaps);
    }
    if (measures[PACE_CALLS] == 1) {
        pass_time(timing, (const double[PACE_CALLS]){[TIME_COMPUTING] = measures[TIME_COMPUTING]});
        measures[TIME_COMPUTING] = 0;
    }
    pass_time(timing, measures);
    for (size_t m = PACE_CALLS; m < MEASURES; m++)
        timing->slices[slice_at(timing, timing->clock)][m] += measures[m];
    timing->runs.count = 0;
}

static bool is_next_kept(const struct timed_token *token, const struct round_symbol *symbol)
{
    return (symbol->selector == NULL || series_next(symbol->selector) != 0) && token != NULL && token->number != 0;
}

static void take_call(struct round_walk *walk, struct round_symbol *symbol)
{
    struct timing_walk *timing = (struct timing_walk *)walk;
    struct timed_token *token = timing->timed[symbol->entity];
    bool is_kept = is_next_kept(token, symbol);
    if (token == NULL)
        return;
    struct kept_run run = {token, timing->previous, walk->weight,
                           .time = durations_take(&token->durations, is_kept, walk->weight)};
    if (token_depth(walk->view->trace, symbol->entity) == 0) {
        for (size_t level = walk->level; level > 0 && timing->rounds[level - 1].first_outer == SIZE_MAX; level--)
            timing->rounds[level - 1].first_outer = timing->runs.count;
        run.original = gaps_take(&timing->gaps, symbol->entity, walk->weight);
        run.is_unchanged = is_kept && !timing->has_lost_call;
        if (!run.is_unchanged && run.original.track != NULL)
            run.original.track->attachment = run.original.track;
        timing->owed += timing->inside + run.original.brief + run.original.long_part;
        timing->inside = run.time;
        timing->has_lost_call = !is_kept;
    }
    if (!is_kept)
        return;
    timing->inside -= run.time;
    run.gaps = timing->owed;
    timing->owed = 0;
    timing->previous = token;
    *VECTOR_PUSH(&walk->view->arena, &timing->runs, struct kept_run) = run;
    if (walk->level == 0)
        flush_runs(timing);
}

static void begin_rounds(struct round_walk *walk)
{
    struct timing_walk *timing = (struct timing_walk *)walk;
    timing->rounds[walk->level - 1] = (struct open_round){timing->runs.count, SIZE_MAX};
}

/* What all rounds but the last leave owing belongs to the first calls of the round after them. */
static void end_rounds(struct round_walk *walk, uint64_t rounds)
{
    struct timing_walk *timing = (struct timing_walk *)walk;
    struct kept_run *runs = VECTOR_ITEMS(&walk->view->arena, &timing->runs, struct kept_run);
    struct open_round round = timing->rounds[walk->level];
    double share = 1 - 1 / (double)rounds, inside = round.first_outer == SIZE_MAX ? 0 : share * timing->inside;
    timing->inside -= inside;
    if (round.first == timing->runs.count) {
        timing->owed += inside;
        return;
    }
    runs[round.first_outer < timing->runs.count ? round.first_outer : round.first].gaps += inside;
    runs[round.first].gaps += share * timing->owed;
    timing->owed -= share * timing->owed;
    if (walk->level == 0)
        flush_runs(timing);
}

static const struct series *selector_of(struct round_walk *walk, size_t token)
{
    const struct token_part *part = ((struct timing_walk *)walk)->symbols->parts[token];
    return part == NULL ? NULL : &part->selector;
}

static void weigh_call(struct round_walk *walk, struct round_symbol *symbol)
{
    struct timing_walk *timing = (struct timing_walk *)walk;
    struct timed_token *token = timed_token_of(timing, symbol->entity);
    bool is_kept = is_next_kept(token, symbol);
    if (token != NULL)
        durations_weigh(&token->durations, is_kept, walk->weight);
    if (token_depth(walk->view->trace, symbol->entity) == 0)
        gaps_weigh(&timing->gaps, symbol->entity, walk->weight);
}

static void walk_stream(struct timing_walk *timing)
{
    struct rewrite *rewrite = timing->rewrite;
    const struct class_symbols *symbols = timing->symbols;
    uint64_t calls = 0, outer_calls = 0;
    for (const struct use *use = symbols->uses; use < symbols->uses + symbols->use_count; use++) {
        bool is_token = original_entity(rewrite, use->entity)->type == ENTITY_TOKEN;
        calls += is_token ? use->count : 0;
        outer_calls += is_token && token_depth(rewrite->trace, use->entity) == 0 ? use->count : 0;
    }
    uint64_t most_calls = calls <= SINGLE_CALLS / rewrite->class_count ? 1 : 1 + calls / RESOLUTION;
    timing->gaps = gaps_open(&rewrite->view, outer_calls);
    timing->walk =
        (struct round_walk){&rewrite->view, .selector = selector_of, weigh_call, .most_calls = most_calls, UINT64_MAX};
    round_walk_run(&timing->walk);
    gaps_fit(&timing->gaps);
    timing->clock = (double)view_stream_value(&rewrite->view, STREAM_START) * 1e3;
    timing->walk.call = take_call;
    timing->walk.begin_rounds = begin_rounds;
    timing->walk.end_rounds = end_rounds;
    round_walk_run(&timing->walk);
}

/* A track whose gaps all went to one new track, which got no others, keeps its order and its jitter. */
static void restore_tracks(const struct timing_walk *timing, struct pacing *pacing)
{
    struct arena *arena = &timing->rewrite->view.arena;
    for (size_t i = 0; i < timing->gaps.pacing->track_count; i++) {
        const struct track_position *old = timing->gaps.readers[i];
        const struct keyed_tally *entry = old == NULL || old->attachment == old ? NULL : old->attachment;
        if (entry == NULL || tally_total(&entry->tally).count != old->taken)
            continue;
        struct gap_track key = {timing->rewrite->numbers[old->track->token] - 1,
                                .previous =
                                    entry->key == 0 ? 0 : (uint32_t)table_get(arena, &timing->numbers, entry->key)};
        struct gap_track *new = &pacing->tracks[FIRST_INDEX_WHERE(t, 0, pacing->track_count,
                                                                  gap_track_compare(&pacing->tracks[t], &key) >= 0)];
        if (new == pacing->tracks + pacing->track_count || gap_track_compare(new, &key) != 0)
            continue;
        new->block = old->track->block;
        new->levels = old->track->levels;
        new->unit = old->track->unit;
        new->jitter = old->track->jitter;
    }
}

static struct pace export_pace(struct timing_walk *timing)
{
    struct rewrite *rewrite = timing->rewrite;
    struct arena *arena = &rewrite->view.arena, *lasting = &rewrite->lasting;
    struct stream_state *state = timing->recorder->state;
    for (size_t slice = 0; slice < SLICES; slice++) {
        state->timeline.buckets[slice][TIME_COMPUTING] = ticks_of(timing->slices[slice][TIME_COMPUTING]);
        state->timeline.buckets[slice][PACE_CALLS] = (uint64_t)timing->slices[slice][PACE_CALLS];
        state->timeline.buckets[slice][PACE_GAPS] = ticks_of(timing->slices[slice][PACE_GAPS]);
    }
    struct job_clock clock = {0, (double)rewrite->trace->job.length, (uint64_t)rewrite->trace->info.ranks, 0};
    struct pacing pacing =
        *pace_export(&timing->recorder->arena, timing->tokens, rewrite->drafts.count, &timing->numbers, clock, arena)
             .pacings;
    restore_tracks(timing, &pacing);
    pacing.streams = timing->symbols->class->size;
    pacing.phases = arena_copy(lasting, pacing.phases, pacing.phase_count * sizeof *pacing.phases);
    for (struct phase *phase = pacing.phases; phase < pacing.phases + pacing.phase_count; phase++)
        *phase = (struct phase){phase->calls * (double)pacing.streams, phase->gaps * (double)pacing.streams};
    pacing.tracks = arena_copy(lasting, pacing.tracks, pacing.track_count * sizeof *pacing.tracks);
    for (struct gap_track *track = pacing.tracks; track < pacing.tracks + pacing.track_count; track++)
        track->levels.data = arena_copy(lasting, track->levels.data, track->levels.size);
    return (struct pace){1, arena_copy(lasting, &pacing, sizeof pacing), series_of_constant(lasting, 0)};
}

static void export_gap_timers(const struct timing_walk *timing, struct group *group)
{
    struct arena *arena = &timing->rewrite->view.arena, *lasting = &timing->rewrite->lasting;
    struct vector timers = {0};
    for (uint32_t e = 0; e < timing->rewrite->drafts.count; e++) {
        const struct token *token = arena_at(&timing->recorder->arena, timing->tokens[e]);
        const struct keyed_tally *entry;
        for (ref at = timing->tokens[e] == 0 ? 0 : token->gaps; at != 0; at = entry->next) {
            entry = arena_at(&timing->recorder->arena, at);
            struct timer timer = {e, TIMER_GAP,
                                  entry->key == 0 ? 0 : (uint32_t)table_get(arena, &timing->numbers, entry->key),
                                  histogram_of_tally(lasting, &entry->tally, 1.0 / TICKS_PER_NANOSECOND, 0)};
            for (struct bin *bin = timer.histogram.bins; bin < timer.histogram.bins + timer.histogram.bin_count; bin++)
                *bin = (struct bin){bin->count * (double)group->streams, bin->sum * (double)group->streams};
            *VECTOR_PUSH(arena, &timers, struct timer) = timer;
        }
    }
    group->timer_count = timers.count;
    group->timers = VECTOR_ITEMS(arena, &timers, struct timer);
    timing_sort(lasting, group);
}

static void export_times(struct timing_walk *timing)
{
    struct rewrite *rewrite = timing->rewrite;
    struct stream_class *class = timing->symbols->class;
    struct group *group = ARENA_NEW(&rewrite->view.arena, struct group, 1);
    group->streams = class->size;
    class->io_slices = ARENA_NEW(&rewrite->lasting, float, SLICES);
    for (size_t slice = 0; slice < SLICES; slice++) {
        class->io_time += timing->slices[slice][TIME_IN_IO];
        class->io_slices[slice] = (float)timing->slices[slice][TIME_IN_IO];
        for (size_t m = 0; m < PACE_CALLS; m++)
            group->buckets[slice / SLICES_PER_BUCKET][m] += timing->slices[slice][m] * (double)class->size;
    }
    if (timing->recorder != NULL) {
        if (timing->recorder->full)
            arena_fail(&rewrite->lasting, ARENA_NO_MEMORY);
        export_gap_timers(timing, group);
        class->pace = export_pace(timing);
    }
    group_add(&rewrite->lasting, &rewrite->new_gaps[class->group], group);
}

void class_time_calls(struct rewrite *rewrite, const struct class_symbols *symbols, bool needs_pace)
{
    struct timing_walk *timing = ARENA_NEW(&rewrite->view.arena, struct timing_walk, 1);
    timing->rewrite = rewrite;
    timing->symbols = symbols;
    timing->timed = arena_array(&rewrite->view.arena, rewrite->trace->calls.entity_count, sizeof(void *));
    timing->slice_width =
        (rewrite->trace->timing.bucket_width > 1 ? rewrite->trace->timing.bucket_width : 1) / SLICES_PER_BUCKET;
    if (needs_pace) {
        timing->recorder = &rewrite->recorder;
        timing->tokens = ARENA_NEW(&rewrite->view.arena, ref, rewrite->drafts.count);
        if (!stream_open(timing->recorder))
            arena_fail(&rewrite->lasting, ARENA_NO_MEMORY);
        timing->recorder->state->nanoseconds_per_tick = 1.0 / TICKS_PER_NANOSECOND;
        timing->recorder->state->long_gap = (uint64_t)LONG_GAP_NANOSECONDS * TICKS_PER_NANOSECOND;
    }
    walk_stream(timing);
    export_times(timing);
    stream_close(&rewrite->recorder);
}
