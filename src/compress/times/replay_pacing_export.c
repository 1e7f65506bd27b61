#include "compress/times/replay_pacing_export.h"

#include "base/sort.h"
#include "compress/stream_recorder.h"
#include "compress/times/log_scale.h"

/* Shares of the reference time: the least that gets a track, the most for all the rest, and a phase's tolerance. */
static const double NEGLIGIBLE = 0.0005, ALL_NEGLIGIBLE = 0.005, PHASE_TOLERANCE = 0.002;

/* The gaps of one pair of tokens, of which some were long. */
struct candidate {
    uint32_t entity;
    const struct token *token;
    const struct keyed_tally *entry;
    const struct long_gaps *gaps;
};

static int by_total(const void *left, const void *right)
{
    return compare_numbers(((const struct candidate *)left)->gaps->total,
                           ((const struct candidate *)right)->gaps->total);
}

static struct vector find_candidates(const struct arena *image, const ref *tokens, size_t count, struct arena *out)
{
    struct vector found = {0};
    for (uint32_t e = 0; e < count; e++) {
        const struct token *token = arena_at(image, tokens[e]);
        const struct keyed_tally *entry;
        for (ref at = tokens[e] == 0 ? 0 : token->gaps; at != 0; at = entry->next) {
            entry = arena_at(image, at);
            if (entry->long_gaps != 0)
                *VECTOR_PUSH(out, &found, struct candidate) =
                    (struct candidate){e, token, entry, arena_at(image, entry->long_gaps)};
        }
    }
    sort_items(out, arena_at(out, found.items), found.count, sizeof(struct candidate), by_total);
    return found;
}

static struct gap_track export_track(const struct arena *image, const struct candidate *candidate,
                                     const struct table *numbers, struct gap_tradeoff terms, struct arena *out)
{
    struct gap_track track = {.token = candidate->entity};
    const struct keyed_tally *entry;
    track.previous = candidate->entry->key == 0 ? 0 : (uint32_t)table_get(out, numbers, candidate->entry->key);
    for (ref at = track.previous == 0 ? candidate->token->gaps : 0; at != 0; at = entry->next) {
        entry = arena_at(image, at);
        uint32_t other = entry->key == 0 ? 0 : (uint32_t)table_get(out, numbers, entry->key);
        if (other != 0 && track.apart_count < GAP_PREDECESSORS)
            track.apart[track.apart_count++] = other;
    }
    struct tally_bin all = tally_total(&candidate->entry->tally);
    long_gaps_export(image, candidate->gaps, all.count, terms, out, &track);
    track.brief =
        (double)(all.sum - smaller(all.sum, candidate->gaps->total)) * terms.nanoseconds_per_tick / track.calls;
    return track;
}

/* Returns whether spreading two phases' gaps evenly would move more time than `tolerance`. */
static bool are_unlike(struct phase a, struct phase b, double tolerance)
{
    return magnitude(a.gaps * b.calls - b.gaps * a.calls) / (a.calls + b.calls) > tolerance;
}

/* `spread` is the sum of the long gaps that got no track. It is spread over all calls. */
static void export_phases(const struct stream_state *state, double spread, struct pacing *pacing, struct arena *out)
{
    _Static_assert((int)TIMELINE_BUCKETS <= (int)PACE_MOST_PHASES, "each time bucket can be a phase");
    double calls = 0, scale = state->nanoseconds_per_tick;
    for (size_t e = 0; e < TIMELINE_BUCKETS; e++)
        calls += (double)state->timeline.buckets[e][PACE_CALLS];
    pacing->most_calls = calls;
    pacing->overhead = calls > 0 ? ((double)state->overhead / calls + (double)state->unmeasured) * scale : 0;
    pacing->phases = ARENA_NEW(out, struct phase, TIMELINE_BUCKETS);
    for (size_t e = 0; e < TIMELINE_BUCKETS; e++) {
        struct phase next = {(double)state->timeline.buckets[e][PACE_CALLS],
                             (double)state->timeline.buckets[e][PACE_GAPS]};
        if (next.calls == 0)
            continue;
        next.gaps = (next.gaps - next.calls * (double)state->unmeasured) * scale;
        next.gaps = (next.gaps > 0 ? next.gaps : 0) + spread * next.calls / calls;
        size_t count = pacing->phase_count;
        pacing->phase_count +=
            count == 0 || are_unlike(pacing->phases[count - 1], next, PHASE_TOLERANCE * pacing->reference);
        pacing->phases[pacing->phase_count - 1].calls += next.calls;
        pacing->phases[pacing->phase_count - 1].gaps += next.gaps;
    }
}

/* If streams take turns their errors add up, so a stream that computes little is measured against its share of the job.
 * The more streams there are, the fewer bytes each may spend. */
static struct gap_tradeoff terms_of(const struct stream_state *state, struct job_clock clock)
{
    enum { JOB_PRICE = 400, LEAST_PRICE = 25 };
    double computing = 1, width = (double)larger(clock.width, 1);
    for (size_t e = 0; e < TIMELINE_BUCKETS; e++)
        computing += (double)state->timeline.buckets[e][TIME_COMPUTING] * state->nanoseconds_per_tick;
    return (struct gap_tradeoff){state->nanoseconds_per_tick,
                                 computing > clock.job_length / width ? computing : clock.job_length / width,
                                 JOB_PRICE / width > LEAST_PRICE ? JOB_PRICE / width : LEAST_PRICE};
}

struct pace pace_export(const struct arena *image, const ref *tokens, size_t count, const struct table *numbers,
                        struct job_clock clock, struct arena *out)
{
    const struct stream_state *state = arena_at(image, arena_header(image)->root);
    struct gap_tradeoff terms = terms_of(state, clock);
    struct vector candidates = find_candidates(image, tokens, count, out);
    struct pacing *pacing = ARENA_NEW(out, struct pacing, 1);
    *pacing = (struct pacing){.streams = 1,
                              .longest_brief = (double)state->long_gap * terms.nanoseconds_per_tick,
                              .tracks = ARENA_NEW(out, struct gap_track, candidates.count),
                              .reference = terms.reference};
    double spread = 0;
    for (size_t i = 0; i < candidates.count; i++) {
        const struct candidate *candidate = &VECTOR_ITEMS(out, &candidates, struct candidate)[i];
        double total = (double)candidate->gaps->total * terms.nanoseconds_per_tick;
        if (total < NEGLIGIBLE * terms.reference && spread + total < ALL_NEGLIGIBLE * terms.reference)
            spread += total;
        else
            pacing->tracks[pacing->track_count++] = export_track(image, candidate, numbers, terms, out);
    }
    sort_items(out, pacing->tracks, pacing->track_count, sizeof *pacing->tracks, gap_track_compare);
    export_phases(state, spread, pacing, out);
    return (struct pace){1, pacing, series_of_constant(out, 0)};
}
