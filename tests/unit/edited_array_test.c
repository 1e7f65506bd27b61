/* Whatever a program does to its array of requests between calls, the decoder gives the same arrays. */
#include "format/constants.h"
#include "format/edited_array.h"
#include "harness.h"

enum { CALLS = 200, LONGEST = 24 };

struct array {
    int64_t length, items[LONGEST];
    int64_t finished; /* a position, or -1 */
};

static int64_t random_item(void)
{
    return random_between(0, 4) == 0 ? CODE_NULL : (int64_t)random_between(0, 40);
}

static void change(struct array *array, int64_t at)
{
    switch (random_between(0, 7)) {
    case 0:
        array->items[at] = random_item();
        break;
    case 1:
        memmove(&array->items[at], &array->items[at + 1], (size_t)(--array->length - at) * sizeof *array->items);
        break;
    case 2:
        array->items[at] = array->items[--array->length];
        break;
    case 3:
        if (array->length < LONGEST)
            array->items[array->length++] = random_item();
        break;
    case 4:
        break;
    default:
        array->items[at] = CODE_NULL;
    }
}

static struct array random_successor(struct array array)
{
    if (array.length <= 0 || random_between(0, 30) == 0) {
        array.length = (int64_t)random_between(0, LONGEST + 1) - 1;
        for (int64_t i = 0; i < array.length; i++)
            array.items[i] = random_item();
    } else if (array.finished >= 0) {
        change(&array, array.finished);
    }
    while (array.length > 0 && random_between(0, 5) == 0)
        change(&array, (int64_t)random_between(0, (uint64_t)array.length - 1));
    array.finished = array.length <= 0 ? -1 : (int64_t)random_between(0, (uint64_t)array.length) - 1;
    return array;
}

static void encode_all(const struct array *arrays, size_t count, struct series_reader *readers, uint64_t *lengths)
{
    struct stream stream;
    struct edited_array encoder = {0};
    CU_ASSERT_FATAL(stream_open(&stream));
    struct column *columns = ARENA_NEW(&stream.arena, struct column, EDITED_COLUMNS);
    for (const struct array *array = arrays; array < arrays + count; array++) {
        edited_reserve(&plain_arena, &encoder, array->length < 0 ? 0 : (size_t)array->length);
        edited_encode(&encoder, &stream, columns, array->items, array->length);
        if (array->finished >= 0)
            edited_finish(&encoder, array->finished);
    }
    for (size_t c = 0; c < EDITED_COLUMNS; c++) {
        readers[c] = series_reader_of(&plain_arena, column_series(&stream.arena, &columns[c], &plain_arena));
        lengths[c] = column_length(&stream.arena, &columns[c]);
    }
    stream_close(&stream);
}

static void random_changes_come_back(void)
{
    for (int round = 0; round < trials(300); round++) {
        struct array arrays[CALLS] = {{0}};
        for (size_t call = 1; call < CALLS; call++)
            arrays[call] = random_successor(arrays[call - 1]);
        arrays[0].finished = -1;
        struct series_reader readers[EDITED_COLUMNS];
        uint64_t lengths[EDITED_COLUMNS];
        encode_all(arrays, CALLS, readers, lengths);
        struct edited_array decoder = {0};
        for (const struct array *array = arrays; array < arrays + CALLS; array++) {
            CU_ASSERT_EQUAL_FATAL(edited_decode(&plain_arena, &decoder, readers, array->length), array->length);
            for (int64_t i = 0; i < array->length; i++)
                CU_ASSERT_EQUAL_FATAL(decoder.items[i], array->items[i]);
            if (array->finished >= 0)
                edited_finish(&decoder, array->finished);
        }
        renew_arenas();
    }
}

static void a_drain_stores_each_request_once(void)
{
    struct array arrays[LONGEST] = {{.length = LONGEST}};
    for (int64_t i = 0; i < LONGEST; i++)
        arrays[0].items[i] = i;
    for (size_t call = 1; call < LONGEST; call++) {
        arrays[call] = arrays[call - 1];
        arrays[call].items[arrays[call].finished] = CODE_NULL;
        arrays[call].finished = (int64_t)call * 7 % LONGEST;
    }
    struct series_reader readers[EDITED_COLUMNS];
    uint64_t lengths[EDITED_COLUMNS];
    encode_all(arrays, LONGEST, readers, lengths);
    CU_ASSERT_EQUAL(lengths[EDITED_ITEMS], LONGEST);
    CU_ASSERT_EQUAL(lengths[EDITED_POSITIONS], 0);
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {TEST(random_changes_come_back), TEST(a_drain_stores_each_request_once)};
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
