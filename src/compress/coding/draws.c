#include "compress/coding/draws.h"

#include "base/sort.h"

enum { FEWEST_MEMBERS = 3, PROBED = 256, BROKEN_SHARE = 8 };

/* A quick test, which most other sequences fail: only the least member can be a whole round, so a value above it
 * never occurs three times in a row, and seldom twice. */
static bool seldom_repeats(struct sequence values)
{
    size_t count = smaller(values.count, PROBED), repeats = 0, above = 0;
    const int64_t *items = values.items + (values.count - count) / 2;
    int64_t least = items[0];
    for (size_t i = 1; i < count; i++)
        least = items[i] < least ? items[i] : least;
    for (size_t i = 1; i < count; i++) {
        above += items[i] != least;
        repeats += items[i] != least && items[i] == items[i - 1];
    }
    return 6 * repeats <= above;
}

static int by_value(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Returns each value's place in the alphabet, or NULL if the alphabet is too small or too large. */
static uint16_t *number_values(struct arena *spare, struct sequence values, struct sequence *alphabet)
{
    struct table places = {0};
    struct vector members = {0};
    size_t most = smaller(DRAWS_MOST_MEMBERS, values.count / 2);
    for (const int64_t *value = values.items; value < values.items + values.count; value++) {
        if (table_get(spare, &places, (uint64_t)*value) != 0)
            continue;
        if (members.count == most)
            return NULL;
        *VECTOR_PUSH(spare, &members, int64_t) = *value;
        table_put(spare, &places, (uint64_t)*value, 1);
    }
    if (members.count < FEWEST_MEMBERS)
        return NULL;
    *alphabet = (struct sequence){VECTOR_ITEMS(spare, &members, int64_t), members.count};
    sort_items(spare, alphabet->items, alphabet->count, sizeof(int64_t), by_value);
    for (size_t i = 0; i < alphabet->count; i++)
        table_replace(spare, &places, (uint64_t)alphabet->items[i], i + 1);
    uint16_t *numbers = ARENA_NEW(spare, uint16_t, values.count);
    for (size_t i = 0; i < values.count; i++)
        numbers[i] = (uint16_t)(table_get(spare, &places, (uint64_t)values.items[i]) - 1);
    return numbers;
}

struct splitter {
    const uint16_t *numbers;
    size_t count;
    uint32_t *marks, mark; /* by number: the latest scan that saw it */
};

/* How far the numbers from some start are distinct, and the longest two rounds there that take 0 to n - 1. */
struct scan {
    size_t distinct, whole, shorter_whole;
};

static struct scan scan_from(struct splitter *splitter, size_t start)
{
    struct scan scan = {0};
    splitter->mark++;
    for (size_t i = start, highest = 0; i < splitter->count && splitter->marks[splitter->numbers[i]] != splitter->mark;
         i++) {
        splitter->marks[splitter->numbers[i]] = splitter->mark;
        highest = larger(highest, splitter->numbers[i]);
        if (++scan.distinct == highest + 1) {
            scan.shorter_whole = scan.whole;
            scan.whole = scan.distinct;
        }
    }
    return scan;
}

/* Takes the length of each round from the hint's value at its start. Returns false unless all rounds are whole, except
 * the last. */
static bool split_by_hint(struct arena *spare, struct splitter *splitter, struct split_series hint,
                          struct vector *rounds)
{
    struct series series = series_parse_split(spare, hint);
    struct series_reader reader;
    series_read(spare, &series, &reader);
    rounds->count = 0;
    for (size_t at = 0; at < splitter->count;) {
        uint64_t whole = (uint64_t)series_next(&reader), length = smaller(whole, splitter->count - at);
        if (whole == 0 || whole > DRAWS_MOST_MEMBERS)
            return false;
        splitter->mark++;
        for (size_t i = 0; i < length; i++, at++) {
            size_t number = splitter->numbers[at];
            if (number >= whole || splitter->marks[number] == splitter->mark)
                return false;
            splitter->marks[number] = splitter->mark;
            if (i > 0)
                series_next(&reader);
        }
        *VECTOR_PUSH(spare, rounds, int64_t) = (int64_t)length;
    }
    return true;
}

/* Returns false if too many rounds are not whole. A whole round of one value is no evidence either way. */
static bool split_by_guess(struct arena *spare, struct splitter *splitter, struct vector *rounds)
{
    size_t whole = 0, broken = 0;
    struct scan scan = scan_from(splitter, 0);
    rounds->count = 0;
    for (size_t at = 0; at < splitter->count && (at < PROBED || broken < whole);) {
        size_t length = scan.whole != 0 ? scan.whole : scan.distinct;
        struct scan next = scan_from(splitter, at + length);
        /* A round can seem longer than it is, if the next one starts with its highest members. */
        if (next.whole == 0 && scan.shorter_whole != 0 && at + length < splitter->count) {
            length = scan.shorter_whole;
            next = scan_from(splitter, at + length);
        }
        whole += scan.whole != 0 ? length - 1 : 0;
        broken += scan.whole == 0 && at + length < splitter->count ? length : 0;
        *VECTOR_PUSH(spare, rounds, int64_t) = (int64_t)length;
        at += length;
        scan = next;
    }
    return broken * BROKEN_SHARE < whole;
}

/* The members that a round has drawn, as bits. */
struct drawn {
    uint64_t words[DRAWS_MOST_MEMBERS / 64];
};

static size_t count_bits(uint64_t word)
{
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    return ((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

static void clear_drawn(struct drawn *drawn, size_t members)
{
    drawn->words[0] = 0;
    if (members > 64)
        memset(drawn->words, 0, (members + 63) / 64 * sizeof *drawn->words);
}

static size_t draw_number(struct drawn *drawn, size_t number)
{
    uint64_t bit = (uint64_t)1 << number % 64;
    size_t rank = number - count_bits(drawn->words[number / 64] & (bit - 1));
    for (size_t word = 0; word < number / 64; word++)
        rank -= count_bits(drawn->words[word]);
    drawn->words[number / 64] |= bit;
    return rank;
}

static struct sequence copy_of(struct arena *arena, const int64_t *items, size_t count)
{
    return (struct sequence){arena_copy(arena, items, count * sizeof *items), count};
}

/* Spares the time of numbering all values of a long sequence. */
static bool starts_with_draws(struct arena *spare, struct sequence values)
{
    enum { START = 4 * DRAWS_MOST_MEMBERS };
    if (values.count < 4 * (size_t)START)
        return true;
    struct sequence alphabet;
    const uint16_t *numbers = number_values(spare, (struct sequence){values.items, START}, &alphabet);
    if (numbers == NULL)
        return false;
    struct splitter splitter = {numbers, START, ARENA_NEW(spare, uint32_t, alphabet.count), 0};
    return split_by_guess(spare, &splitter, &(struct vector){0});
}

bool draws_of_values(struct arena *arena, struct arena *spare, struct sequence values, struct draws_hints hints,
                     struct draws *draws)
{
    struct sequence alphabet;
    const uint16_t *numbers =
        seldom_repeats(values) && starts_with_draws(spare, values) ? number_values(spare, values, &alphabet) : NULL;
    if (numbers == NULL)
        return false;
    struct splitter splitter = {numbers, values.count, ARENA_NEW(spare, uint32_t, alphabet.count), 0};
    struct vector rounds = {0};
    bool is_split = false;
    for (size_t i = 0; i < hints.count && !is_split; i++)
        is_split = split_by_hint(spare, &splitter, hints.series[i], &rounds);
    if (!is_split && !split_by_guess(spare, &splitter, &rounds))
        return false;
    *draws = (struct draws){copy_of(arena, alphabet.items, alphabet.count),
                            copy_of(arena, VECTOR_ITEMS(spare, &rounds, int64_t), rounds.count), values};
    struct drawn *drawn = ARENA_NEW(spare, struct drawn, 1);
    for (size_t round = 0, at = 0; round < rounds.count; round++) {
        clear_drawn(drawn, alphabet.count);
        for (size_t end = at + (size_t)draws->rounds.items[round]; at < end; at++)
            values.items[at] = (int64_t)draw_number(drawn, numbers[at]);
    }
    return true;
}

void draws_write_alphabet(struct buffer *out, struct sequence alphabet)
{
    const int64_t *members = alphabet.items;
    bool has_gaps = (uint64_t)wrapping_sub(members[alphabet.count - 1], members[0]) >= alphabet.count;
    write_unsigned(out, alphabet.count << 1 | has_gaps);
    write_signed(out, members[0]);
    for (size_t i = 1; i < alphabet.count && has_gaps; i++)
        write_unsigned(out, (uint64_t)wrapping_sub(members[i], members[i - 1]));
}

struct sequence draws_read_alphabet(struct input *input)
{
    uint64_t head = read_below(input, 2 * DRAWS_MOST_MEMBERS + 2);
    struct sequence alphabet = {ARENA_NEW(input->arena, int64_t, head >> 1), head >> 1};
    for (size_t i = 0; i < alphabet.count; i++)
        alphabet.items[i] = i == 0 ? read_signed(input)
                                   : wrapping_add(alphabet.items[i - 1], head & 1 ? (int64_t)read_unsigned(input) : 1);
    return alphabet;
}

struct sequence draws_left(struct arena *arena, struct sequence rounds)
{
    struct sequence left = {0};
    for (const int64_t *length = rounds.items; length < rounds.items + rounds.count; length++) {
        if (*length < 1 || *length > DRAWS_MOST_MEMBERS)
            arena_fail_damaged(arena);
        left.count += (size_t)*length;
    }
    int64_t *at = left.items = ARENA_NEW(arena, int64_t, left.count);
    for (const int64_t *length = rounds.items; length < rounds.items + rounds.count; length++)
        for (int64_t rest = *length; rest > 0; rest--)
            *at++ = rest;
    return left;
}

struct sequence draws_values(struct arena *arena, const struct draws *draws)
{
    size_t members = draws->alphabet.count;
    struct sequence values = {ARENA_NEW(arena, int64_t, draws->ranks.count), draws->ranks.count};
    /* The members that are left are those in `pool` from `taken` up to `listed`, and all from `listed` on. */
    uint16_t *pool = ARENA_NEW(arena, uint16_t, members);
    for (size_t round = 0, at = 0; round < draws->rounds.count; round++) {
        for (size_t taken = 0, listed = 0; taken < (size_t)draws->rounds.items[round]; taken++, at++) {
            uint64_t rank = (uint64_t)draws->ranks.items[at];
            if (rank >= members - taken)
                arena_fail_damaged(arena);
            for (; listed <= taken + rank; listed++)
                pool[listed] = (uint16_t)listed;
            values.items[at] = draws->alphabet.items[pool[taken + rank]];
            if (rank > 0)
                memmove(pool + taken + 1, pool + taken, rank * sizeof *pool);
        }
    }
    return values;
}
