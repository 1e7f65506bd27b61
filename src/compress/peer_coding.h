/* Codes the rank that a call communicates with, its "peer", so that all ranks of a regular program store equal values.
 *
 * A "place" holds the caller's rank and its communicator's size. A peer is stored as (peer - rank) mod size, as
 * PEER_XOR + (peer ^ rank), as PEER_ABSOLUTE + peer, or, if it is negative, as a named constant. */
#pragma once

#include "base/bytes.h"

#define PEER_XOR ((int64_t)1 << 32)
#define PEER_ABSOLUTE ((int64_t)2 << 32)

static inline int64_t place_of(int64_t rank, int64_t size)
{
    return size << 32 | rank;
}

ALWAYS_INLINE int64_t peer_encode(int64_t peer, int64_t place)
{
    int64_t rank = place & UINT32_MAX, size = place >> 32;
    if (peer >= size || rank >= size)
        return peer < 0 ? peer : PEER_ABSOLUTE + peer;
    return peer < 0 ? peer : peer - rank + (peer < rank ? size : 0);
}

static inline int64_t peer_decode(int64_t code, int64_t place)
{
    int64_t rank = place & UINT32_MAX, size = place >> 32;
    if (code >= PEER_XOR)
        return code >= PEER_ABSOLUTE ? code - PEER_ABSOLUTE : (code - PEER_XOR) ^ rank;
    return code < 0 ? code : code + rank - (code + rank >= size ? size : 0);
}

/* Returns the series in XOR form if its peers are those of a butterfly or a pairwise exchange, else as it is. */
struct slice peers_choose_form(struct arena *arena, struct slice peers, struct slice places, uint64_t count);
