/* The coded layout of a calls section must give back exactly what the plain layout holds, and refuse damage. */
#include "harness.h"

#include "compress/calls_section.h"
#include "compress/coding/binary_coder.h"
#include "compress/series.h"
#include "compress/stream_field.h"

enum { MOST_ENTITIES = 4000, MODULES = 3, FUNCTIONS = 80, NAMES = 5, ROOM = 64 << 20 };

static uint64_t any_size(void)
{
    return random_bits() >> random_between(0, 63);
}

static void numbers_and_bits_come_back(void)
{
    enum { COUNT = 3000 };
    uint64_t *values = ARENA_NEW(&plain_arena, uint64_t, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        values[i] = i < 2 ? -i : i > COUNT / 2 ? 0 : any_size();
    struct coder coder = coder_for_writing(&plain_arena);
    for (int pass = 0; pass < 2; pass++) {
        struct bitwise_model *models = ARENA_NEW(&plain_arena, struct bitwise_model, 2);
        struct bit_model bit = {0, 0};
        for (size_t i = 0; i < COUNT; i++) {
            uint64_t given = coder.is_reading ? 0 : values[i];
            CU_ASSERT_EQUAL_FATAL(code_number(&coder, &models[0], given), values[i]);
            CU_ASSERT_EQUAL_FATAL(code_near(&coder, &models[1], given, i), values[i]);
            CU_ASSERT_EQUAL_FATAL(code_bit(&coder, &bit, given & 1), values[i] & 1);
            CU_ASSERT_EQUAL_FATAL(code_raw_bits(&coder, given, i % 64), values[i] & ~(UINT64_MAX << i % 64));
        }
        struct slice bytes = coder_finish(&coder);
        if (pass == 0)
            coder = coder_for_reading(&plain_arena, bytes);
    }
}

static struct entity *add(struct calls_section *section, enum entity_type type, size_t refs, size_t fields)
{
    struct entity *entity = &section->entities[section->entity_count++];
    *entity = (struct entity){type, {NULL, 0}, refs, fields, ARENA_NEW(&plain_arena, uint32_t, refs), NULL};
    entity->fields = ARENA_NEW(&plain_arena, struct field, fields);
    return entity;
}

static struct calls_section section_with_texts(void)
{
    struct calls_section section = {1, any_size(), .entities = ARENA_NEW(&plain_arena, struct entity, MOST_ENTITIES)};
    for (size_t i = 0; i < MODULES + FUNCTIONS + NAMES; i++)
        add(&section,
            i < MODULES               ? ENTITY_MODULE
            : i < MODULES + FUNCTIONS ? ENTITY_FUNCTION
                                      : ENTITY_NAME,
            0, 0)
            ->bytes = slice_of_string("text");
    return section;
}

static uint32_t add_site(struct calls_section *section, const uint64_t *frames, size_t count)
{
    struct entity *site = add(section, ENTITY_SITE, count, 0);
    struct buffer offsets = {.arena = &plain_arena};
    for (size_t i = 0; i < count; i++) {
        site->refs[i] = (uint32_t)(frames[i] % MODULES);
        write_unsigned(&offsets, frames[i]);
    }
    site->bytes = buffer_slice(&offsets);
    return (uint32_t)section->entity_count - 1;
}

static struct entity *add_token(struct calls_section *section, uint32_t function, uint32_t site, uint8_t depth)
{
    struct entity *token = add(section, ENTITY_TOKEN, TOKEN_NAMES + function % 3, function % 7);
    token->bytes = (struct slice){arena_copy(&plain_arena, &depth, 1), 1};
    token->refs[TOKEN_FUNCTION] = MODULES + function;
    token->refs[TOKEN_SITE] = site;
    for (size_t r = TOKEN_NAMES; r < token->ref_count; r++)
        token->refs[r] = MODULES + FUNCTIONS;
    return token;
}

static void fill_fields(struct entity *entity)
{
    static const uint8_t RISING[] = {0, 1, 1, 2, 0};
    for (struct field *field = entity->fields; field < entity->fields + entity->field_count; field++) {
        uint64_t choice = random_between(0, 9);
        int64_t value = choice < 7 ? (int64_t)choice / 3 : (int64_t)any_size();
        *field = choice == 9   ? field_of_series(&plain_arena, (struct slice){RISING, sizeof RISING}, 0)
                 : choice == 8 ? field_of_members(&plain_arena, series_of_constant(&plain_arena, value))
                               : (struct field){.constant = value};
    }
}

static uint32_t add_random_site(struct calls_section *section, uint64_t variety)
{
    uint64_t frames[64];
    size_t count = random_between(0, 30) == 0 ? random_between(0, COUNT_OF(frames)) : 6;
    for (size_t i = 0; i < count; i++)
        frames[i] = random_between(0, 50) == 0 ? any_size() : 100 * random_between(0, i == 0 ? 2 : variety);
    return add_site(section, frames, count);
}

/* Its symbols are partly random, and partly copied from earlier in the loop. */
static void add_random_loop(struct calls_section *section, const uint32_t *symbols, size_t count, bool is_root)
{
    size_t length = is_root ? random_between(0, 600) : random_between(1, 20), back = random_between(1, 9);
    struct entity *loop = add(section, is_root ? ENTITY_ROOT : ENTITY_BODY, length, is_root ? 1 : length);
    uint64_t noise = random_between(0, 10);
    for (size_t i = 0; i < length; i++)
        loop->refs[i] =
            i >= back && random_between(0, 9) >= noise ? loop->refs[i - back] : symbols[random_between(0, count - 1)];
    fill_fields(loop);
}

static struct calls_section random_section(size_t entities)
{
    struct calls_section section = section_with_texts();
    uint32_t *symbols = ARENA_NEW(&plain_arena, uint32_t, MOST_ENTITIES), site = add_site(&section, NULL, 0),
             old = site;
    uint64_t variety = random_between(1, 200);
    for (size_t count = 0; section.entity_count < entities;) {
        uint64_t choice = random_between(0, 99);
        if (choice < 45) {
            old = choice == 0 ? site : old;
            site = add_random_site(&section, variety);
        } else if (choice < 95 || count == 0) {
            struct entity *token = add_token(&section, (uint32_t)random_between(0, choice % 2 ? 3 : FUNCTIONS - 1),
                                             choice < 50 ? old : site, choice < 55 ? (uint8_t)random_bits() : 0);
            for (size_t r = TOKEN_NAMES; r < token->ref_count; r++)
                token->refs[r] += (uint32_t)random_between(0, NAMES - 1);
            fill_fields(token);
            symbols[count++] = (uint32_t)section.entity_count - 1;
        } else {
            add_random_loop(&section, symbols, count, choice == 99);
            symbols[count] = (uint32_t)section.entity_count - 1;
            count += choice != 99;
        }
    }
    fill_fields(add(&section, ENTITY_STREAMS, 0, STREAM_FIELDS));
    return section;
}

static struct slice coded(const struct calls_section *section)
{
    struct buffer out = {.arena = &plain_arena};
    calls_section_write(section, true, &out);
    CU_ASSERT_EQUAL_FATAL(out.data[0], 0);
    return buffer_slice(&out);
}

static struct slice plain_fields(const struct entity *entity)
{
    struct buffer out = {.arena = &plain_arena};
    entity_write_fields(entity, true, &out);
    return buffer_slice(&out);
}

static void check_round_trip(const struct calls_section *section)
{
    struct calls_section read = calls_section_parse(&plain_arena, coded(section));
    CU_ASSERT_EQUAL_FATAL(read.entity_count, section->entity_count);
    CU_ASSERT(read.streams == section->streams && read.calls == section->calls);
    for (size_t e = 0; e < read.entity_count; e++) {
        CU_ASSERT_FATAL(entity_equal(&read.entities[e], &section->entities[e]));
        CU_ASSERT_FATAL(slice_equal(plain_fields(&read.entities[e]), plain_fields(&section->entities[e])));
    }
}

static void random_sections_come_back(void)
{
    for (int trial = 0; trial < trials(40); trial++, renew_arenas()) {
        struct calls_section section = random_section(random_between(130, 2000));
        check_round_trip(&section);
    }
}

/* A library routine makes 20 calls, and the program calls it from 90 places. */
static void a_routine_with_many_callers_takes_few_bits(void)
{
    enum { CALLERS = 90, CALLS = 20 };
    struct calls_section section = section_with_texts();
    uint32_t tokens[CALLERS * CALLS];
    for (uint64_t i = 0; i < COUNT_OF(tokens); i++) {
        uint64_t call = i % CALLS;
        const uint64_t frames[] = {900000 + 57 * call, 600000 + 3 * (call / 8), 30000 + 33 * (i / CALLS), 900, 90, 9};
        struct entity *token = add_token(&section, (uint32_t)call, add_site(&section, frames, COUNT_OF(frames)), 0);
        for (size_t f = 0; f < token->field_count; f++)
            token->fields[f].constant = (int64_t)(1000 * call + f);
        tokens[i] = (uint32_t)section.entity_count - 1;
    }
    memcpy(add(&section, ENTITY_ROOT, COUNT_OF(tokens), 1)->refs, tokens, sizeof tokens);
    check_round_trip(&section);
    ASSERT_AT_MOST(coded(&section).size, CALLERS * CALLS);
}

static bool is_refused(struct arena *arena, struct slice bytes)
{
    jmp_buf jump;
    if (!ARENA_TRY(arena, jump))
        return true;
    struct calls_section read = calls_section_parse(arena, bytes);
    for (size_t e = 0; e < read.entity_count; e++)
        for (size_t r = 0; r < read.entities[e].ref_count; r++)
            CU_ASSERT_FATAL(read.entities[e].refs[r] < e);
    return false;
}

static void damage_is_refused_or_harmless(void)
{
    struct calls_section section = random_section(300);
    struct slice sound = coded(&section);
    int refused = 0, count = trials(600);
    for (int trial = 0; trial < count; trial++) {
        struct arena arena;
        CU_ASSERT_FATAL(arena_open(&arena, false));
        arena.limit = ROOM;
        uint8_t *bytes = arena_copy(&arena, sound.data, sound.size);
        CU_ASSERT(is_refused(&arena, (struct slice){bytes, random_between(0, sound.size - 1)}));
        bytes[random_between(0, sound.size - 1)] ^= (uint8_t)random_between(1, 255);
        refused += is_refused(&arena, (struct slice){bytes, sound.size});
        arena_close(&arena);
    }
    CU_ASSERT(refused > count / 4);
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {
        TEST(numbers_and_bits_come_back),
        TEST(random_sections_come_back),
        TEST(a_routine_with_many_callers_takes_few_bits),
        TEST(damage_is_refused_or_harmless),
    };
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
