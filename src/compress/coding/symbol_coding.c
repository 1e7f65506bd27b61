#include "compress/coding/symbol_coding.h"

#include "base/hash_table.h"

enum { GUESS_ONWARD, GUESS_UNUSED, GUESS_AFTER_PAIR, GUESS_AFTER_LATEST, GUESS_AFTER_FIRST, GUESSES };
enum { OUTCOMES = GUESSES + 1, STREAKS = 4, MOST_SKIPPED = 1024 };

/* `misses` is a moving average of how often the first three guesses all fail, in 65,536ths. */
enum { MISS_RATE = 6, ALWAYS = 65536 };

static const uint32_t NO_SYMBOL = UINT32_MAX;

/* A "place" points just past one use of a symbol, at the next symbol of the same loop. */
struct place {
    uint32_t loop, at; /* both 0 if there is none */
};

struct symbol_model {
    struct coder *coder;
    const struct entity *entities;
    struct uses {
        struct place first, latest;
    } * uses;           /* by entity */
    struct table pairs; /* the latest place after each two symbols */
    struct bit_model guessed[GUESSES][OUTCOMES][STREAKS][1 << GUESSES];
    struct bitwise_model length, symbol;
    uint32_t misses;
    unsigned digits;
    struct bit_model *by_digits; /* a binary tree over the numbers of entities */
};

struct symbol_model *symbol_model_new(struct coder *coder, const struct calls_section *section)
{
    struct symbol_model *model = ARENA_NEW(coder->arena, struct symbol_model, 1);
    model->coder = coder;
    model->entities = section->entities;
    model->uses = ARENA_NEW(coder->arena, struct uses, section->entity_count);
    table_reserve(coder->arena, &model->pairs, coder->is_reading ? 0 : section->entity_count / 2);
    model->digits = bit_length(section->entity_count);
    model->by_digits = ARENA_NEW(coder->arena, struct bit_model, (size_t)1 << model->digits);
    return model;
}

static uint32_t symbol_at(const struct symbol_model *model, struct place place)
{
    const struct entity *loop = &model->entities[place.loop];
    return place.at > 0 && place.at < loop->ref_count ? loop->refs[place.at] : NO_SYMBOL;
}

/* Returns the first symbol from `from` on that no loop has held, or `end`. It searches only so far. */
static uint32_t next_unused(const struct symbol_model *model, uint32_t from, uint32_t end)
{
    for (uint32_t e = from; e < end && e - from < MOST_SKIPPED; e++) {
        enum entity_type type = model->entities[e].type;
        if ((type == ENTITY_TOKEN || type == ENTITY_BODY) && model->uses[e].first.at == 0)
            return e;
    }
    return NO_SYMBOL;
}

struct walk {
    uint32_t guesses[GUESSES];
    struct place places[GUESSES];
    size_t outcome, streak;
};

/* Returns the first guess that is right, or GUESSES. */
static size_t code_guess(struct symbol_model *model, const struct walk *walk, uint32_t wanted)
{
    size_t streak = smaller(bit_length(walk->streak) / 2, STREAKS - 1);
    for (size_t g = 0; g < GUESSES; g++) {
        unsigned alike = 0;
        for (size_t other = 0; other < GUESSES; other++)
            alike |= (unsigned)(walk->guesses[other] == walk->guesses[g]) << other;
        if (walk->guesses[g] != NO_SYMBOL && (alike & ((1U << g) - 1)) == 0 &&
            code_bit(model->coder, &model->guessed[g][walk->outcome][streak][alike], wanted == walk->guesses[g]))
            return g;
    }
    return GUESSES;
}

/* For symbols in no order, guesses only waste bits. This learns just how frequent each symbol is. */
static uint32_t code_by_frequency(struct symbol_model *model, uint32_t wanted, uint32_t end)
{
    size_t node = 1;
    for (unsigned digit = model->digits; digit-- > 0;)
        node = node << 1 | code_bit(model->coder, &model->by_digits[node], wanted >> digit & 1);
    size_t symbol = node - ((size_t)1 << model->digits);
    if (symbol >= end)
        arena_fail_damaged(model->coder->arena);
    return (uint32_t)symbol;
}

static uint32_t code_symbol(struct symbol_model *model, struct walk *walk, uint32_t wanted, uint32_t before,
                            uint32_t end)
{
    const uint32_t *guesses = walk->guesses;
    bool is_ordered = model->misses < ALWAYS / 2;
    size_t outcome = is_ordered ? code_guess(model, walk, wanted) : GUESSES;
    uint32_t symbol = outcome < GUESSES ? guesses[outcome]
                      : is_ordered      ? (uint32_t)code_near_below(model->coder, &model->symbol, wanted, before, end)
                                        : code_by_frequency(model, wanted, end);
    model->misses -= model->misses >> MISS_RATE;
    if (symbol != guesses[GUESS_ONWARD] && symbol != guesses[GUESS_UNUSED] && symbol != guesses[GUESS_AFTER_PAIR])
        model->misses += ALWAYS >> MISS_RATE;
    if (outcome < GUESSES)
        walk->places[GUESS_ONWARD] = walk->places[outcome];
    walk->streak = outcome == walk->outcome ? walk->streak + 1 : 0;
    walk->outcome = outcome;
    return symbol;
}

static struct place swap_pair(struct symbol_model *model, uint32_t before, uint32_t symbol, struct place here)
{
    struct arena *arena = model->coder->arena;
    uint64_t key = (uint64_t)before << 32 | symbol, found = table_get(arena, &model->pairs, key);
    table_put(arena, &model->pairs, key, (uint64_t)here.loop << 32 | here.at);
    return (struct place){(uint32_t)(found >> 32), (uint32_t)found};
}

static void note_symbol(struct symbol_model *model, struct walk *walk, uint32_t before, struct place here)
{
    uint32_t symbol = model->entities[here.loop].refs[here.at - 1];
    struct uses *uses = &model->uses[symbol];
    struct place *places = walk->places;
    places[GUESS_AFTER_PAIR] = swap_pair(model, before, symbol, here);
    places[GUESS_AFTER_LATEST] = uses->latest;
    places[GUESS_AFTER_FIRST] = uses->first;
    if (walk->outcome != GUESS_UNUSED && walk->outcome != GUESSES)
        places[GUESS_ONWARD].at++;
    else
        places[GUESS_ONWARD] = uses->latest;
    bool is_new = uses->first.at == 0;
    *uses = (struct uses){is_new ? here : uses->first, here};
    for (size_t g = 0; g < GUESSES; g++)
        if (g != GUESS_UNUSED)
            walk->guesses[g] = symbol_at(model, places[g]);
    if (is_new)
        walk->guesses[GUESS_UNUSED] = next_unused(model, symbol + 1, here.loop);
}

void code_symbols(struct symbol_model *model, struct entity *loop, uint32_t index)
{
    struct coder *coder = model->coder;
    loop->ref_count = code_below(coder, &model->length, loop->ref_count, UINT32_MAX);
    if (coder->is_reading)
        loop->refs = ARENA_NEW(coder->arena, uint32_t, loop->ref_count);
    struct walk walk = {.outcome = GUESSES};
    for (size_t g = 0; g < GUESSES; g++)
        walk.guesses[g] = NO_SYMBOL;
    uint32_t before = index;
    for (uint32_t at = 0; at < loop->ref_count; at++) {
        loop->refs[at] = code_symbol(model, &walk, loop->refs[at], before, index);
        note_symbol(model, &walk, before, (struct place){index, at + 1});
        before = loop->refs[at];
    }
}
