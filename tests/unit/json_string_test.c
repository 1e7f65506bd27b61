/* Strings are scanned a word at a time. A byte must be escaped as it is on its own, wherever it lies in a word. */
#include "base/json_string.h"
#include "harness.h"

static void every_byte_at_every_place(void)
{
    enum { LENGTH = 20 };
    struct buffer printed = {.arena = &plain_arena};
    struct printer printer;
    printer_start_buffer(&printer, &printed, true);
    for (int byte = 0; byte <= UINT8_MAX; byte++) {
        for (size_t place = 0; place < LENGTH; place++) {
            uint8_t text[LENGTH];
            for (size_t i = 0; i < LENGTH; i++)
                text[i] = i == place ? (uint8_t)byte : (uint8_t) " !#[]~a"[random_between(0, 6)];
            for (size_t i = 0; i < LENGTH; i++)
                put_escaped(&printer, (struct slice){text + i, 1});
            struct slice expected = printer_take_copy(&printer, &plain_arena);
            put_escaped(&printer, (struct slice){text, LENGTH});
            CU_ASSERT_FATAL(slice_equal(expected, printer_take(&printer)));
            CU_ASSERT_FATAL((expected.size > LENGTH) == (byte < ' ' || byte > '~' || byte == '"' || byte == '\\'));
        }
    }
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {TEST(every_byte_at_every_place)};
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
