#include "compress/peers.h"

#include "compress/column.h"
#include "compress/series.h"

/* A grid's corner flips single bits too, but few, and far apart. */
static bool spans_stages(uint64_t bits)
{
    return __builtin_popcountll(bits) >= 3 && ((bits + (bits & -bits)) & bits) == 0;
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

    enum { PATIENCE = 4096 };
    struct column column = {0};
    bool single_bits = true, counting = true;
    int64_t seen = 0, previous = -1;
    for (uint64_t i = 0; i < count && (single_bits || counting); i++) {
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
        if (i == PATIENCE && !spans_stages((uint64_t)seen))
            return peers;
    }
    if ((!single_bits && !counting) || !spans_stages((uint64_t)seen))
        return peers;
    return column_series(arena, &column, arena);
}
