/* Series go through the coder and the reader, and must come back with the same values, at a size near their entropy. */
#include "harness.h"

#include "compress/coding/coded_form.h"
#include "compress/coding/stream_coding.h"
#include "compress/column.h"
#include "compress/stream_field.h"
#include "format/reader/stream_view.h"

#include <math.h>

enum { FIELDS = 4, LONGEST = 200000 };

static const int64_t SIZES[] = {8, 100, 1031, 4096, 777, 65536, 12345, 1000003};

/* One token, whose columns are coded together. */
struct sample {
    size_t count;
    int64_t *values[FIELDS];
    struct field fields[FIELDS];
    struct entity token;
    rondo_trace trace;
};

static struct sample *new_sample(size_t count)
{
    renew_arenas();
    struct sample *sample = ARENA_NEW(&plain_arena, struct sample, 1);
    sample->count = count;
    for (size_t f = 0; f < FIELDS; f++)
        sample->values[f] = ARENA_NEW(&plain_arena, int64_t, count);
    return sample;
}

static void code_sample(struct sample *sample)
{
    for (size_t f = 0; f < FIELDS; f++) {
        struct column column = {0};
        for (size_t i = 0; i < sample->count; i++)
            column_append(&plain_arena, &column, sample->values[f][i], 1);
        sample->fields[f] = field_of_series(&plain_arena, column_series(&plain_arena, &column, &plain_arena), 0);
    }
    sample->token = (struct entity){ENTITY_TOKEN, .field_count = FIELDS, .fields = sample->fields};
    sample->trace.calls = (struct calls_section){.streams = 1, .entity_count = 1, .entities = &sample->token};
    section_code(&plain_arena, &sample->trace.calls, 0);
}

/* Returns how many values are wrong, or -1 if the reader refuses the sample. */
static int64_t count_wrong(struct view *view, const struct sample *sample)
{
    jmp_buf jump;
    if (!VIEW_TRY(view, jump))
        return -1;
    int64_t wrong = 0;
    for (size_t f = FIELDS; f-- > 0;) {
        struct series series = view_series(view, 0, f);
        struct series_reader reader;
        series_read(&view->arena, &series, &reader);
        int64_t sum = 0;
        for (size_t i = 0; i < sample->count; i++) {
            wrong += series_next(&reader) != sample->values[f][i];
            sum = wrapping_add(sum, sample->values[f][i]);
        }
        wrong += series_sum(&series, sample->count) != sum;
    }
    return wrong;
}

static int64_t read_back(const struct sample *sample, size_t memory)
{
    struct view view;
    CU_ASSERT_FATAL(view_open(&view, &sample->trace, NULL));
    view.arena.limit = memory != 0 ? memory : view.arena.limit;
    int64_t wrong = count_wrong(&view, sample);
    view_close(&view);
    return wrong;
}

static size_t stored_size(const struct sample *sample, size_t field)
{
    struct buffer out = {.arena = &plain_arena};
    field_write(&sample->fields[field], true, &out);
    return out.size;
}

static void round_trip(struct sample *sample)
{
    code_sample(sample);
    CU_ASSERT_EQUAL(read_back(sample, 0), 0);
}

static void shuffle(int64_t *values, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        size_t other = random_between(0, i);
        int64_t moved = values[i];
        values[i] = values[other];
        values[other] = moved;
    }
}

enum shape { NOISE, FEW, RUNS, WALK, STRIDES, DRAWS, OWN_PAST, OTHER_COLUMN, PERIOD, SHAPES };

static void fill(struct sample *sample, size_t field, size_t at, size_t end, enum shape shape)
{
    int64_t *values = sample->values[field], base = (int64_t)random_bits() >> random_between(0, 63);
    uint64_t scale = random_between(1, 3) == 1 ? random_bits() : 1, bits = random_between(0, 63);
    size_t few = random_between(2, 400) >> random_between(0, 5), back = random_between(1, at + 1), round = at;
    uint64_t step = 0;
    for (size_t i = at; i < end; i++) {
        int64_t before = i == 0 ? base : values[i - 1];
        step = shape != STRIDES || random_between(0, few) == 0 ? random_between(0, 9) : step;
        if (shape == NOISE || (shape == PERIOD && i - at <= few) || (shape == OWN_PAST && back > i))
            values[i] = wrapping_add(base, (int64_t)((random_bits() >> bits) * scale));
        else if (shape == FEW || (shape == RUNS && random_between(0, few) == 0))
            values[i] = wrapping_add(base, (int64_t)(random_between(0, few) * scale));
        else if (shape == WALK || shape == STRIDES || shape == RUNS)
            values[i] = wrapping_add(before, shape == RUNS ? 0 : (int64_t)(step * scale));
        else if (shape == OWN_PAST || shape == PERIOD)
            values[i] = values[i - (shape == PERIOD ? few + 1 : back)];
        else if (shape == OTHER_COLUMN)
            values[i] = sample->values[0][bits < 32 || back > i ? i : i - back];
        else
            values[i] = wrapping_add(base, (int64_t)((i - round) * scale));
        if (shape == DRAWS && (i - round == few || random_between(0, few) == 0)) {
            shuffle(values + round, i + 1 - round);
            round = i + 1;
        }
    }
}

static struct sample *random_sample(size_t longest)
{
    struct sample *sample = new_sample(random_between(1, longest));
    for (size_t f = 0; f < FIELDS; f++) {
        bool is_mixed = random_between(0, 1);
        for (size_t at = 0, end; at < sample->count; at = end) {
            end = is_mixed ? smaller(sample->count, at + random_between(1, sample->count / 2 + 1)) : sample->count;
            fill(sample, f, at, end, (enum shape)random_between(0, SHAPES - 1));
        }
    }
    return sample;
}

static void series_of_every_shape_round_trip(void)
{
    unsigned layouts = 0;
    for (int trial = 0; trial < trials(300); trial++) {
        struct sample *sample = random_sample(trial % 10 == 0 ? 30000 : 3000);
        round_trip(sample);
        for (const struct field *field = sample->fields; field < sample->fields + FIELDS; field++)
            if (field->variant_count == 1 && variant_is_coded(field->variants))
                layouts |= 1U << field->variants->form.data[1];
    }
    CU_ASSERT_EQUAL(layouts, (1U << LAYOUTS) - (1U << LAYOUT_VALUES));
}

/* Each size is `ratio` times as likely as the one before, except that the first has `first` times its share. */
static void check_choice(double first, double ratio, size_t count)
{
    struct sample *sample = new_sample(count);
    double weights[COUNT_OF(SIZES)], total = 0, seen[COUNT_OF(SIZES)] = {0}, entropy = 0;
    for (size_t s = 0; s < COUNT_OF(SIZES); s++)
        total += weights[s] = s == 0 ? first : pow(ratio, (double)s);
    size_t turn = random_between(0, COUNT_OF(SIZES) - 1);
    for (size_t i = 0; i < count; i++) {
        size_t s = 0;
        for (double drawn = (double)(random_bits() >> 11) * 0x1p-53 * total;
             s + 1 < COUNT_OF(SIZES) && drawn >= weights[s];)
            drawn -= weights[s++];
        seen[s]++;
        sample->values[0][i] = SIZES[(s + turn) % COUNT_OF(SIZES)];
    }
    for (size_t s = 0; s < COUNT_OF(SIZES); s++)
        entropy -= seen[s] * log2(weights[s] / total) / 8;
    round_trip(sample);
    ASSERT_AT_MOST(stored_size(sample, 0), 1.08 * entropy + 50);
}

static void a_choice_among_eight_sizes_costs_its_entropy(void)
{
    static const double FIRST_WEIGHTS[] = {1, 7, 16, 28, 63, 133, 693, 6993}, RATIOS[] = {0.8, 0.5, 0.25, 0.1, 0.01};
    for (size_t i = 0; i < COUNT_OF(FIRST_WEIGHTS); i++)
        check_choice(FIRST_WEIGHTS[i], 1, FIRST_WEIGHTS[i] > 1000 ? 10 * LONGEST : LONGEST);
    for (size_t i = 0; i < COUNT_OF(RATIOS); i++)
        check_choice(1, RATIOS[i], LONGEST);
}

static void draws_cost_the_choice_among_those_left(void)
{
    struct sample *sample = new_sample(LONGEST / 4);
    double varying = 0, fixed = 0;
    for (size_t at = 0, size = 0; at < sample->count; at += size) {
        size = smaller(random_between(1, 12), sample->count - at);
        for (size_t i = 0; i < size; i++) {
            sample->values[0][at + i] = (int64_t)size;
            sample->values[1][at + i] = (int64_t)i;
            varying += log2((double)i + 1) / 8;
        }
        varying += log2(12) / 8;
        shuffle(sample->values[1] + at, size);
    }
    for (size_t at = 0; at < sample->count; at += COUNT_OF(SIZES)) {
        memcpy(sample->values[2] + at, SIZES, sizeof SIZES);
        shuffle(sample->values[2] + at, COUNT_OF(SIZES));
        fixed += log2(40320) / 8;
    }
    round_trip(sample);
    ASSERT_AT_MOST(stored_size(sample, 1), 1.03 * varying);
    ASSERT_AT_MOST(stored_size(sample, 2), 1.03 * fixed);
}

static void a_column_that_follows_from_another_costs_little(void)
{
    struct sample *sample = new_sample(LONGEST / 4);
    for (size_t i = 0; i < sample->count; i++) {
        sample->values[0][i] = (int64_t)random_between(0, 63);
        sample->values[1][i] = SIZES[sample->values[0][i] % 8];
        sample->values[2][i] = sample->values[0][i] + 1000;
        sample->values[3][i] = i % 12 < 6 ? sample->values[0][i / 12 * 6 + i % 12] : -1;
    }
    round_trip(sample);
    for (size_t f = 1; f < FIELDS; f++)
        ASSERT_AT_MOST(stored_size(sample, f), (double)stored_size(sample, 0) / 40);
}

static void the_position_in_a_loop_is_a_context(void)
{
    struct sample *sample = new_sample(LONGEST / 4);
    for (size_t i = 0; i < sample->count; i++)
        sample->values[0][i] = i % 12 < 6 ? (int64_t)random_between(1, 64) : -1;
    round_trip(sample);
    ASSERT_AT_MOST(stored_size(sample, 0), 1.05 * (double)sample->count * 3 / 8);
}

/* The coded forms must be equal, or a merge would keep one for each stream. */
static void a_series_is_coded_alike_beside_different_ones(void)
{
    static uint8_t first[LONGEST];
    size_t size = 0;
    for (int64_t stream = 0; stream < 6; stream++) {
        struct sample *sample = new_sample(20000);
        for (size_t i = 0; i < sample->count; i++) {
            sample->values[0][i] = SIZES[random_between(0, 7)];
            sample->values[1][i] = SIZES[hash_pair(i, 1) % 8] + stream / 3;
        }
        round_trip(sample);
        struct variant *variant = sample->fields[1].variants;
        if (stream == 0)
            memcpy(first, variant->form.data, size = variant->form.size);
        CU_ASSERT(variant_is_coded(variant) && slice_equal(variant->form, (struct slice){first, size}));
    }
}

/* Such as sizes that change now and then, and are in proportion to the rank. */
static void a_series_of_few_steps_stays_open_to_the_merge(void)
{
    struct sample *sample = new_sample(20000);
    for (size_t i = 0; i < sample->count; i++) {
        sample->values[0][i] = SIZES[random_between(0, 7)];
        sample->values[1][i] = 100000 * (int64_t)(hash_pair(i / 2000 + i / 3100, 1) % 4 + 4 * (i / 2000 % 2));
    }
    round_trip(sample);
    CU_ASSERT(variant_is_coded(sample->fields[0].variants) && !sample->fields[1].variants->whole);
}

static void values_beyond_the_bound_on_work_stay_packed(void)
{
    struct sample *sample = new_sample(1500000);
    for (size_t f = 0; f < FIELDS; f++)
        for (size_t i = 0; i < sample->count; i++)
            sample->values[f][i] = SIZES[random_between(0, 7)];
    round_trip(sample);
    CU_ASSERT(variant_is_coded(sample->fields[0].variants));
    CU_ASSERT(!variant_is_coded(sample->fields[FIELDS - 1].variants));
}

static void damaged_forms_are_refused_or_read_within_the_limit(void)
{
    int refused = 0;
    for (int trial = 0; trial < trials(60); trial++) {
        struct sample *sample = random_sample(2000);
        code_sample(sample);
        for (int change = 0; change < 40; change++) {
            struct field *field = &sample->fields[random_between(0, FIELDS - 1)];
            if (field->variant_count == 0 || !variant_is_coded(field->variants))
                continue;
            struct variant intact = *field->variants;
            uint8_t *bytes = arena_copy(&plain_arena, intact.form.data, intact.form.size);
            bytes[random_between(1, smaller(intact.form.size - 1, change % 2 ? 24 : SIZE_MAX))] =
                (uint8_t)random_bits();
            field->variants->form.data = bytes;
            field->variants->link = random_between(0, 3) != 0;
            refused += read_back(sample, 4 << 20) < 0;
            *field->variants = intact;
        }
    }
    CU_ASSERT(refused > 0);
}

static void forms_that_refer_to_themselves_are_refused(void)
{
    static const uint8_t COPY[] = {0, LAYOUT_COPY, 0}, SOURCE[] = {0, LAYOUT_VALUES, 0, 0, SOURCE_LINKED, 0, 0, 0};
    struct sample *sample = new_sample(2000);
    fill(sample, 0, 0, sample->count, WALK);
    round_trip(sample);
    sample->fields->variants->link = 1;
    sample->fields->variants->form = (struct slice){COPY, sizeof COPY};
    CU_ASSERT_EQUAL(read_back(sample, 0), -1);
    sample->fields->variants->form = (struct slice){SOURCE, sizeof SOURCE};
    CU_ASSERT_EQUAL(read_back(sample, 0), -1);
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {
        TEST(series_of_every_shape_round_trip),
        TEST(a_choice_among_eight_sizes_costs_its_entropy),
        TEST(draws_cost_the_choice_among_those_left),
        TEST(a_column_that_follows_from_another_costs_little),
        TEST(the_position_in_a_loop_is_a_context),
        TEST(a_series_is_coded_alike_beside_different_ones),
        TEST(a_series_of_few_steps_stays_open_to_the_merge),
        TEST(values_beyond_the_bound_on_work_stay_packed),
        TEST(damaged_forms_are_refused_or_read_within_the_limit),
        TEST(forms_that_refer_to_themselves_are_refused),
    };
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
