/* The computation between the calls of a cursor's stream, in nanoseconds.
 *
 * The gap before a call has two parts. Long gaps are stored in order, in a *track*. Brief gaps are stored only as a sum
 * for each *phase* of the stream, which the calls share in proportion to their histograms. See
 * compress/times/replay_pacing.h. The stream must have a timing group and a pacing. */
#pragma once

#include "format/reader/cursor.h"

struct track_reader {
    const struct gap_track *track;
    struct series series;
    struct series_reader levels;
    uint64_t left; /* how many more calls have this length */
    double length;
    uint64_t noise;
    uint64_t logged; /* for visit/round_log.h */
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

/* The stream's calls of depth 0 up to number `end`, and the sum of their brief gaps. */
struct stream_phase {
    uint64_t end;
    double gaps;
};

enum { STREAM_MOST_PHASES = 2 * PACE_MOST_PHASES };

/* Returns the brief gaps' part of a histogram's mean. */
double gap_brief_mean(const struct pacing *pacing, const struct histogram *histogram);
const struct gap_track *tracks_of_token(const struct pacing *pacing, size_t token, size_t *count);

/* Both may fail the view's arena. */
struct gaps *gaps_of_token(rondo_cursor *cursor, size_t token, uint64_t seed);
size_t stream_phases(rondo_cursor *cursor, struct stream_phase phases[STREAM_MOST_PHASES]);

/* `previous` is 1 + the token of depth 0 before the call, or 0. */
ALWAYS_INLINE struct gap *gap_find(struct gaps *gaps, size_t previous)
{
    for (struct gap *gap = gaps->after + 1; gap < gaps->after + gaps->count; gap++)
        if (gap->previous == previous)
            return gap;
    return gaps->after;
}

/* Calls share their phase's brief gaps by this weight. It is above 0 even if the histogram shows no gap. */
ALWAYS_INLINE double gap_weight(const struct gap *gap)
{
    return gap->mean + 1e-3;
}

void track_read_level(struct track_reader *reader);

/* Moves to the next gap, whose length is then reader->length. */
ALWAYS_INLINE void track_advance(struct track_reader *reader)
{
    if (reader->left == 0)
        track_read_level(reader);
    reader->left--;
}

/* Returns the number of gaps read so far. */
uint64_t track_position(const struct track_reader *reader);
void track_seek(struct track_reader *reader, uint64_t position);
/* Returns the sum of `count` gaps from a position on, without reading each. */
double track_sum(const struct track_reader *reader, uint64_t position, uint64_t count);
