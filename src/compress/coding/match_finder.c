#include "compress/coding/match_finder.h"

#include "compress/coding/item_costs.h"

enum {
    KEY_COST = 18 * COST_OF_BIT, /* a key has enough items to hold about this much information */
    SHORTEST_MATCH = 3,
    LONGEST_KEY = 32,
    MOST_HASH_BITS = 16,
    MOST_CANDIDATES = 6,
    KNOWN_PLACE_COST = 14 * COST_OF_BIT, /* of a match whose kind gives its place */
    NEW_PLACE_COST = 14 * COST_OF_BIT,   /* of any other, without the bits of its distance */
    CLEAR_GAIN = 24 * COST_OF_BIT,       /* a smaller gain may be chance */
    ENOUGH_GAIN = 400 * COST_OF_BIT,
    STEADY_MATCHES = 128,
    STEADY_GAP = 16,
    NEARBY = 48,
    MISSES_PER_STEP = 32, /* the search takes longer steps while it finds nothing */
};

/* Chains of the places at which each key starts. A place is stored plus one. */
struct key_index {
    uint32_t *heads, *earlier;
    unsigned hash_shift;
    size_t hashed; /* how many items the hash has taken */
    uint64_t hash;
};

struct finder {
    struct sequence sequence;
    const struct sequence_inputs *inputs;
    struct item_costs costs;
    unsigned key_shift;
    size_t key_length;
    struct key_index own, source;
    struct match_state state;
    size_t literals_start, source_matches;
};

struct candidate {
    struct match match;
    int64_t gain;
};

static struct key_index new_index(struct arena *arena, size_t count)
{
    unsigned bits = (unsigned)smaller(MOST_HASH_BITS, bit_length(count | 1));
    return (struct key_index){ARENA_NEW(arena, uint32_t, (size_t)1 << bits), ARENA_NEW(arena, uint32_t, count),
                              .hash_shift = 64 - bits};
}

/* The shift pushes an item out of the hash after key_length more items. */
ALWAYS_INLINE uint64_t roll(uint64_t hash, unsigned key_shift, int64_t item)
{
    return (hash << key_shift) + (((uint64_t)item + 1) * HASH_MULTIPLIER >> 32);
}

ALWAYS_INLINE uint32_t *head_of(const struct key_index *index, uint64_t hash)
{
    return &index->heads[hash * HASH_MULTIPLIER >> index->hash_shift];
}

/* Adds the keys that end at or before `end`. */
static void index_up_to(const struct finder *finder, struct key_index *index, const int64_t *items, size_t end,
                        int64_t shift)
{
    struct key_index own = *index;
    size_t key_length = finder->key_length;
    for (unsigned key_shift = finder->key_shift; own.hashed < end;) {
        own.hash = roll(own.hash, key_shift, wrapping_add(items[own.hashed++], shift));
        if (own.hashed >= key_length) {
            uint32_t *head = head_of(&own, own.hash), place = (uint32_t)(own.hashed - key_length);
            own.earlier[place] = *head;
            *head = place + 1;
        }
    }
    *index = own;
}

static int64_t cost_of_match(const struct finder *finder, struct match match)
{
    if (match.kind == MATCH_NEW_DISTANCE)
        return NEW_PLACE_COST + cost_of_choice(match.at - match.from);
    if (match.kind == MATCH_SOURCE_NEW)
        return NEW_PLACE_COST + cost_of_choice(zigzag((int64_t)(match.from - finder->state.source_end)) | 1);
    return KNOWN_PLACE_COST;
}

/* Extends a match both ways, and keeps it if it gains more than the best so far. */
static void extend(const struct finder *finder, struct candidate *best, enum match_kind kind, size_t at, size_t from)
{
    bool is_in_source = match_is_in_source(kind);
    const int64_t *items = finder->sequence.items, *other = is_in_source ? finder->inputs->source.items : items;
    int64_t shift = is_in_source ? finder->inputs->shift : 0, saved = 0;
    size_t most = smaller(finder->sequence.count - at, is_in_source ? finder->inputs->source.count - from : SIZE_MAX);
    size_t length = 0, back = 0;
    for (; length < most && items[at + length] == wrapping_add(other[from + length], shift); length++)
        saved += finder->costs.by_bucket[cost_bucket(items[at + length])];
    most = kind == MATCH_SOURCE_NEXT ? 0 : smaller(at - finder->literals_start, from);
    for (; back < most && items[at - back - 1] == wrapping_add(other[from - back - 1], shift); back++)
        saved += finder->costs.by_bucket[cost_bucket(items[at - back - 1])];
    struct match match = {kind, at - back, from - back, length + back};
    if (saved - cost_of_match(finder, match) > best->gain)
        *best = (struct candidate){match, saved - cost_of_match(finder, match)};
}

/* Most candidates fail within their first items, and one test of them all is easier to predict than one for each. */
ALWAYS_INLINE void consider(const struct finder *finder, struct candidate *best, enum match_kind kind, size_t at,
                            size_t from)
{
    bool is_in_source = match_is_in_source(kind);
    const struct sequence *source = &finder->inputs->source;
    if (is_in_source ? from >= source->count || source->count - from < SHORTEST_MATCH : from >= at)
        return;
    const int64_t *items = finder->sequence.items + at;
    const int64_t *other = (is_in_source ? source->items : finder->sequence.items) + from;
    int64_t shift = is_in_source ? finder->inputs->shift : 0;
    if (((items[0] ^ wrapping_add(other[0], shift)) | (items[1] ^ wrapping_add(other[1], shift)) |
         (items[2] ^ wrapping_add(other[2], shift))) == 0)
        extend(finder, best, kind, at, from);
}

ALWAYS_INLINE void consider_chain(const struct finder *finder, struct candidate *best, enum match_kind kind, size_t at,
                                  uint32_t place)
{
    const struct key_index *index = match_is_in_source(kind) ? &finder->source : &finder->own;
    for (int tries = 0; place != 0 && tries < MOST_CANDIDATES && best->gain < ENOUGH_GAIN; tries++) {
        consider(finder, best, kind, at, place - 1);
        place = index->earlier[place - 1];
    }
}

static struct candidate best_at(struct finder *finder, size_t at, bool searches)
{
    const struct match_state *state = &finder->state;
    struct candidate best = {0};
    bool has_source = finder->inputs->source.count > 0;
    if (has_source) {
        consider(finder, &best, MATCH_SOURCE_IN_STEP, at, state->source_end + (at - state->copy_end));
        if (at > state->copy_end && best.gain < ENOUGH_GAIN)
            consider(finder, &best, MATCH_SOURCE_NEXT, at, state->source_end);
    }
    /* While the source gives match after match, any other is likely to be chance, and would lose the place there. If
     * the place is lost anyway, it is nearby. The chains of a long source lead only to its end. */
    size_t unmatched = finder->source_matches >= STEADY_MATCHES ? at - state->copy_end : SIZE_MAX;
    if (unmatched < STEADY_GAP)
        return best;
    for (size_t step = 1; unmatched < NEARBY && step < unmatched && best.gain == 0; step++)
        consider(finder, &best, MATCH_SOURCE_NEW, at, state->source_end + step);
    if (best.gain < ENOUGH_GAIN) {
        consider(finder, &best, MATCH_SAME_DISTANCE, at, at - state->distance);
        consider(finder, &best, MATCH_EARLIER_DISTANCE, at, at - state->earlier_distance);
    }
    if (!searches || best.gain >= ENOUGH_GAIN || at + finder->key_length > finder->sequence.count)
        return best;
    index_up_to(finder, &finder->own, finder->sequence.items, at + finder->key_length, 0);
    consider_chain(finder, &best, MATCH_NEW_DISTANCE, at, finder->own.earlier[at]);
    if (has_source) {
        index_up_to(finder, &finder->source, finder->inputs->source.items, finder->inputs->source.count,
                    finder->inputs->shift);
        consider_chain(finder, &best, MATCH_SOURCE_NEW, at, *head_of(&finder->source, finder->own.hash));
    }
    return best;
}

struct vector find_matches(struct arena *arena, struct sequence sequence, const struct sequence_inputs *inputs)
{
    struct finder *finder = ARENA_NEW(arena, struct finder, 1);
    finder->sequence = sequence;
    finder->inputs = inputs;
    finder->state = FIRST_MATCH_STATE;
    item_costs_measure(&finder->costs, sequence);
    size_t wanted = larger(SHORTEST_MATCH, smaller(LONGEST_KEY, KEY_COST / larger(finder->costs.mean, 1)));
    finder->key_shift = (unsigned)((64 + wanted - 1) / wanted);
    finder->key_length = (64 + finder->key_shift - 1) / finder->key_shift;
    finder->own = new_index(arena, sequence.count);
    finder->source = new_index(arena, inputs->source.count);

    struct vector matches = {0};
    for (size_t at = 0, next_search = 0, misses = 0; at + SHORTEST_MATCH <= sequence.count;) {
        bool searches = at >= next_search;
        struct candidate best = best_at(finder, at, searches);
        if (best.gain >= CLEAR_GAIN && (best.match.kind == MATCH_NEW_DISTANCE || best.match.kind == MATCH_SOURCE_NEW))
            misses = 0;
        else if (searches)
            next_search = at + 1 + misses++ / MISSES_PER_STEP;
        if (best.gain == 0) {
            at = at - finder->literals_start < MISSES_PER_STEP ? at + 1 : next_search;
            continue;
        }
        *VECTOR_PUSH(arena, &matches, struct match) = best.match;
        finder->source_matches += match_is_in_source(best.match.kind);
        match_state_update(&finder->state, best.match);
        at = finder->literals_start = best.match.at + best.match.length;
    }
    return matches;
}
