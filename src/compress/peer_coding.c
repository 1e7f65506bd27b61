#include "compress/peer_coding.h"

#include "compress/column.h"
#include "compress/series.h"

/* Returns whether the bits are three or more in a row. A grid's corner flips single bits too, but few, far apart. */
static bool spans_stages(uint64_t bits)
{
    return __builtin_popcountll(bits) >= 3 && ((bits + (bits & -bits)) & bits) == 0;
}

/* Returns whether two series that agree for `count` values, and have become periodic, agree for ever. */
static bool stay_equal(const struct series *a, const struct series *b, uint64_t count)
{
    uint64_t a_start, a_period, b_start, b_period;
    series_tail(a, &a_start, &a_period);
    series_tail(b, &b_start, &b_period);
    uint64_t start = larger(a_start, b_start), period = larger(a_period, b_period);
    return start < count / 2 && period < count / 2 && period % smaller(a_period, b_period) == 0 &&
           series_at(a, start) == series_at(a, start + period) && series_at(b, start) == series_at(b, start + period);
}

/* One rank cannot see which form is the same on all ranks, so it looks for the patterns that XOR makes. */
struct slice peers_choose_form(struct arena *arena, struct slice peers, struct slice places, uint64_t count)
{
    struct series offsets = series_parse(arena, peers), place = series_parse(arena, places);
    if (series_is_constant(&offsets))
        return peers;
    struct series_reader offset_reader, place_reader;
    series_read(arena, &offsets, &offset_reader);
    series_read(arena, &place, &place_reader);

    enum { TRIAL_VALUES = 4096, MOST_READ = 1 << 20 };
    struct column column = {0};
    bool single_bits = true, counting = true;
    int64_t seen = 0, previous = -1;
    for (uint64_t i = 0; i < smaller(count, MOST_READ) && (single_bits || counting); i++) {
        int64_t here = series_next(&place_reader), code = series_next(&offset_reader);
        if (code >= 0 && code < PEER_XOR) {
            int64_t flipped = peer_decode(code, here) ^ (here & UINT32_MAX);
            single_bits &= (flipped & (flipped - 1)) == 0;
            counting &= flipped <= 1 || flipped == previous || flipped == previous + 1;
            previous = flipped;
            seen |= flipped;
            code = PEER_XOR + flipped;
        }
        if (!column_continue(&column, code))
            column_append(arena, &column, code, 1);
        if (i == TRIAL_VALUES && !spans_stages((uint64_t)seen))
            return peers;
    }
    if ((!single_bits && !counting) || !spans_stages((uint64_t)seen))
        return peers;
    struct slice flips = column_series(arena, &column, arena);
    if (count <= MOST_READ)
        return flips;
    struct series parsed = series_parse(arena, flips);
    return series_is_constant(&place) && stay_equal(&offsets, &parsed, MOST_READ) ? flips : peers;
}
