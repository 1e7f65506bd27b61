#include "compress/times/replay_pacing.h"

#include "base/sort.h"
#include "compress/series.h"
#include "compress/times/histogram.h"

enum { FINAL_BITS = 8, COARSE_BITS = 4, MERGING_BITS = 36, JITTER_STEPS = 127, MERGING_JITTER_STEPS = 1 << 20 };

/* A unit may be far below a nanosecond, and write_rounded() stores only integers. */
static const double UNIT_PARTS = 1 << 16;

int gap_track_compare(const void *left, const void *right)
{
    const struct gap_track *a = left, *b = right;
    return a->token != b->token ? compare_numbers(a->token, b->token) : compare_numbers(a->previous, b->previous);
}

void gap_track_flatten(struct gap_track *track)
{
    enum { LEVEL_OF_TWO = 1 << GAP_LEVEL_BITS };
    static const uint8_t CONSTANT[] = {LEVEL_OF_TWO << 1, 0};
    track->block = 1;
    track->levels = (struct slice){CONSTANT, sizeof CONSTANT};
    track->unit = track->calls > 0 ? track->total / track->calls / 2 : 0;
    track->deviation = 0;
}

static void write_track(const struct gap_track *track, uint32_t token_before, bool final, struct buffer *out)
{
    write_unsigned(out, track->token - token_before);
    write_unsigned(out, track->previous == 0 ? 0 : 1 + zigzag((int64_t)track->previous - 1 - track->token));
    if (track->previous == 0) {
        write_unsigned(out, track->apart_count);
        for (size_t i = 0; i < track->apart_count; i++)
            write_unsigned(out, track->apart[i] - 1);
    }
    write_unsigned(out, track->block);
    write_bytes(out, track->levels.data, track->levels.size);
    write_rounded(out, track->unit * UNIT_PARTS, final ? FINAL_BITS : MERGING_BITS);
    write_rounded(out, track->brief, final ? COARSE_BITS : MERGING_BITS);
    write_unsigned(out, (uint64_t)(track->jitter * (final ? JITTER_STEPS : MERGING_JITTER_STEPS) + 0.5));
    if (final)
        return;
    write_rounded(out, track->calls, MERGING_BITS);
    write_rounded(out, track->total, MERGING_BITS);
    write_rounded(out, track->deviation, MERGING_BITS);
}

static struct gap_track read_track(struct input *input, uint32_t token_before, size_t entities, bool final)
{
    struct gap_track track = {.token = token_before + (uint32_t)read_below(input, entities - token_before)};
    uint64_t code = read_unsigned(input), previous = (uint64_t)unzigzag(code - 1) + track.token;
    if (code != 0 && previous >= entities)
        input_damaged(input);
    track.previous = code == 0 ? 0 : 1 + (uint32_t)previous;
    track.apart_count = code == 0 ? (uint32_t)read_below(input, GAP_PREDECESSORS + 1) : 0;
    for (size_t i = 0; i < track.apart_count; i++)
        track.apart[i] = 1 + (uint32_t)read_below(input, entities);
    track.block = larger(read_unsigned(input), 1);
    track.levels = series_skip(input);
    track.unit = read_rounded(input) / UNIT_PARTS;
    track.brief = read_rounded(input);
    uint64_t steps = final ? JITTER_STEPS : MERGING_JITTER_STEPS;
    track.jitter = (double)read_below(input, steps + 1) / (double)steps;
    if (final)
        return track;
    track.calls = read_rounded(input);
    track.total = read_rounded(input);
    track.deviation = read_rounded(input);
    return track;
}

static void write_pacing(const struct pacing *pacing, bool final, struct buffer *out)
{
    write_unsigned(out, pacing->streams);
    write_rounded(out, pacing->longest_brief, final ? COARSE_BITS : MERGING_BITS);
    write_rounded(out, pacing->overhead, final ? COARSE_BITS : MERGING_BITS);
    if (!final) {
        write_rounded(out, pacing->reference, MERGING_BITS);
        write_rounded(out, pacing->most_calls, MERGING_BITS);
    }
    write_unsigned(out, pacing->phase_count);
    for (const struct phase *phase = pacing->phases; phase < pacing->phases + pacing->phase_count; phase++) {
        /* An error in a count of calls would move every later phase. */
        write_rounded(out, phase->calls, final ? 2 * FINAL_BITS : MERGING_BITS);
        write_rounded(out, phase->gaps, final ? FINAL_BITS : MERGING_BITS);
    }
    write_unsigned(out, pacing->track_count);
    for (size_t i = 0; i < pacing->track_count; i++)
        write_track(&pacing->tracks[i], i == 0 ? 0 : pacing->tracks[i - 1].token, final, out);
}

static struct pacing read_pacing(struct input *input, size_t entities, bool final)
{
    struct pacing pacing = {.streams = read_unsigned(input)};
    pacing.longest_brief = read_rounded(input);
    pacing.overhead = read_rounded(input);
    pacing.reference = final ? 0 : read_rounded(input);
    pacing.most_calls = final ? 0 : read_rounded(input);
    pacing.phase_count = read_below(input, PACE_MOST_PHASES + 1);
    pacing.phases = ARENA_NEW(input->arena, struct phase, pacing.phase_count);
    for (struct phase *phase = pacing.phases; phase < pacing.phases + pacing.phase_count; phase++) {
        phase->calls = read_rounded(input);
        phase->gaps = read_rounded(input);
    }
    pacing.track_count = read_count(input);
    pacing.tracks = ARENA_NEW(input->arena, struct gap_track, pacing.track_count);
    for (size_t i = 0; i < pacing.track_count; i++)
        pacing.tracks[i] = read_track(input, i == 0 ? 0 : pacing.tracks[i - 1].token, entities, final);
    return pacing;
}

void pace_write(const struct pace *pace, bool final, struct buffer *out)
{
    write_unsigned(out, pace->count << 1 | !final);
    write_bytes(out, pace->membership.data, pace->membership.size);
    for (size_t i = 0; i < pace->count; i++)
        write_pacing(&pace->pacings[i], final, out);
}

struct pace pace_read(struct input *input, size_t entities)
{
    uint64_t head = read_below(input, 2 * (uint64_t)(input->end - input->at));
    struct pace pace = {.count = head >> 1, .membership = series_skip(input)};
    pace.pacings = ARENA_NEW(input->arena, struct pacing, pace.count);
    for (size_t i = 0; i < pace.count; i++)
        pace.pacings[i] = read_pacing(input, entities, !(head & 1));
    return pace;
}
