#include "compress/coding/source_search.h"

enum {
    SEARCHED_ITEMS = 4096,
    /* A fingerprint covers 64 / shift items. Short ones also match by chance, so long ones have more weight. */
    SHORT_SHIFT = 16,
    LONG_SHIFT = 4,
    LONG_WEIGHT = 4,
    KEPT_SHARE = 4, /* one fingerprint in so many is used; its own bits decide */
    WINNING_SHARE = 32,
};

struct election {
    struct source_search *search;
    uint16_t own;
    uint32_t *votes, all, winner;
};

/* A fingerprint that the sequence itself has had before tells nothing about a source. */
static void vote(struct election *election, uint64_t fingerprint, uint32_t weight)
{
    fingerprint = (fingerprint ^ fingerprint >> 32) * HASH_MULTIPLIER;
    uint16_t check = (uint16_t)(fingerprint >> 32);
    struct fingerprint_slot *slot = &election->search->slots[fingerprint >> (64 - SEARCH_SLOT_BITS)];
    if (check % KEPT_SHARE != 0 || (slot->check == check && slot->sequence == election->own))
        return;
    election->all += weight;
    if (slot->check == check && slot->sequence != 0 &&
        (election->votes[slot->sequence] += weight) > election->votes[election->winner])
        election->winner = slot->sequence;
    *slot = (struct fingerprint_slot){check, election->own};
}

size_t source_search_add(struct arena *arena, struct source_search *search, struct sequence sequence, int64_t origin,
                         size_t number)
{
    if (number > SEARCH_MOST_SEQUENCES)
        return 0;
    struct election election = {search, (uint16_t)number, ARENA_NEW(arena, uint32_t, number), 0, 0};
    uint64_t short_print = 0, long_print = 0;
    for (size_t i = 0; i < smaller(sequence.count, SEARCHED_ITEMS); i++) {
        uint64_t hash = ((uint64_t)wrapping_add(sequence.items[i], origin) + 1) * HASH_MULTIPLIER >> 32;
        short_print = (short_print << SHORT_SHIFT) + hash;
        long_print = (long_print << LONG_SHIFT) + hash;
        vote(&election, short_print, 1);
        vote(&election, long_print, LONG_WEIGHT);
    }
    return election.votes[election.winner] * WINNING_SHARE >= election.all ? election.winner : 0;
}
