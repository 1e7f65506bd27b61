/* The folded form of the process table, and the log from which its rows are made. */
#include "harness.h"

#include "format/spool/process_log.h"

#include <stdio.h>

static const char TEXT_OF_JOB[] = "sh/sh job 7";

static struct slice random_text(size_t row)
{
    static const char *const WORDS[] = {"cp/cp in", " ",   "/", ".", "-", "0", "007", "18446744073709551616",
                                        "%d",       "\xff"};
    struct buffer text = {.arena = &plain_arena};
    char number[24];
    if (random_between(0, 9) == 0)
        return slice_of_string(TEXT_OF_JOB);
    buffer_room(&text, 1);
    for (uint64_t parts = random_between(0, 6); parts > 0; parts--) {
        snprintf(number, sizeof number, "%llu", (unsigned long long)(parts % 2 == 0 ? row : random_bits()));
        const char *part = random_between(0, 3) == 0 ? number : WORDS[random_between(0, COUNT_OF(WORDS) - 1)];
        write_bytes(&text, part, strlen(part));
    }
    return buffer_slice(&text);
}

static struct slice fold_rows(const struct process_row *rows, size_t count)
{
    struct buffer plain = {.arena = &plain_arena};
    buffer_room(&plain, 1);
    for (size_t r = 0; r < count; r++)
        process_row_write(&plain, &rows[r]);
    return process_table_fold(&plain_arena, buffer_slice(&plain), slice_of_string(TEXT_OF_JOB));
}

static void random_rows_come_back(void)
{
    for (int trial = 0; trial < trials(300); trial++, renew_arenas()) {
        size_t count = random_between(0, 60);
        struct process_row *rows = ARENA_NEW(&plain_arena, struct process_row, count + 1);
        for (size_t r = 0; r < count; r++) {
            for (size_t c = 0; c < ROW_COLUMNS; c++)
                rows[r].values[c] = random_bits() >> random_between(0, 63);
            rows[r].text = random_text(r);
        }
        struct vector unfolded = {0};
        process_table_unfold(&plain_arena, fold_rows(rows, count), &unfolded);
        CU_ASSERT_EQUAL_FATAL(unfolded.count, count);
        for (size_t r = 0; r < count; r++) {
            const struct process_row *row = &VECTOR_ITEMS(&plain_arena, &unfolded, struct process_row)[r];
            bool is_job = slice_equal(rows[r].text, slice_of_string(TEXT_OF_JOB));
            CU_ASSERT(memcmp(row->values, rows[r].values, sizeof row->values) == 0);
            CU_ASSERT(slice_equal(row->text, is_job ? slice_of_string("") : rows[r].text));
        }
    }
}

static void like_commands_are_stored_once(void)
{
    enum { COUNT = 1000 };
    static const char PROGRAM[] = "reconstruct";
    struct process_row *rows = ARENA_NEW(&plain_arena, struct process_row, COUNT);
    for (size_t r = 0; r < COUNT; r++) {
        char text[80];
        snprintf(text, sizeof text, "%s/reco --first %zu events.%04zu", PROGRAM, 500 * r, r);
        rows[r].text = slice_copy(&plain_arena, slice_of_string(text));
    }
    struct slice folded = fold_rows(rows, COUNT);
    const uint8_t *first = memmem(folded.data, folded.size, PROGRAM, strlen(PROGRAM));
    CU_ASSERT_FATAL(first != NULL);
    CU_ASSERT(memmem(first + 1, folded.size - (size_t)(first + 1 - folded.data), PROGRAM, strlen(PROGRAM)) == NULL);
}

static void append_event(struct buffer *log, struct process_event event, bool is_cut)
{
    struct {
        struct process_event event;
        char text[8];
    } whole = {event, "cp/cp a"};
    size_t text_size = event.kind == EVENT_START ? strlen(whole.text) : 0, size = sizeof event + text_size;
    process_event_seal(&whole.event, text_size);
    write_bytes(log, &whole, is_cut ? random_between(1, sizeof event / 2) : size);
}

static uint64_t rank_of_number(uint64_t number, const void *unused)
{
    (void)unused;
    return 1 + number;
}

/* A process whose start was cut has no row, and one whose end was cut has no ending. */
static void events_after_a_cut_one_are_read(void)
{
    enum { COUNT = 20 };
    for (int trial = 0; trial < trials(100); trial++, renew_arenas()) {
        struct buffer log = {.arena = &plain_arena};
        bool lacks_start[COUNT], lacks_end[COUNT];
        for (uint32_t p = 0; p < COUNT; p++) {
            struct process_event event = {.kind = EVENT_START, .time = (uint64_t)p * 1000000, .number = p, .pid = p};
            append_event(&log, event, lacks_start[p] = random_between(0, 4) == 0);
            event.kind = EVENT_END;
            event.detail = ENDING_EXIT + p;
            append_event(&log, event, lacks_end[p] = random_between(0, 4) == 0);
        }
        struct blob rows = process_log_rows(&(struct log_reading){buffer_slice(&log), .rank_of = rank_of_number});
        struct input input = input_of(&plain_arena, blob_slice(rows));
        for (uint64_t p = 0; p < COUNT; p++) {
            if (lacks_start[p])
                continue;
            struct process_row row = process_row_read(&input);
            CU_ASSERT_EQUAL(row.values[ROW_NUMBER], p);
            CU_ASSERT_EQUAL(row.values[ROW_START], p * 1000000 / PROCESS_TICK_NANOSECONDS);
            CU_ASSERT_EQUAL(row.values[ROW_ENDING], lacks_end[p] ? ENDING_UNKNOWN : ENDING_EXIT + p);
            CU_ASSERT(slice_equal(row.text, slice_of_string("cp/cp a")));
        }
        CU_ASSERT(input.at == input.end);
        blob_free(rows);
    }
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {
        TEST(random_rows_come_back),
        TEST(like_commands_are_stored_once),
        TEST(events_after_a_cut_one_are_read),
    };
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
