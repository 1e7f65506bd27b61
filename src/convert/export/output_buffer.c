#include "convert/export/output_buffer.h"

#include <errno.h>

struct page *page_open(struct analysis *analysis, FILE *out)
{
    struct page *page = ARENA_NEW(&analysis->lasting, struct page, 1);
    page->analysis = analysis;
    page->out = out;
    page->at = page->text;
    return page;
}

static void write_out(struct page *page, const void *data, size_t size)
{
    if (fwrite(data, 1, size, page->out) != size)
        analysis_fail(page->analysis, "cannot write the export: %s", strerror(errno));
}

void page_flush(struct page *page)
{
    write_out(page, page->text, (size_t)(page->at - page->text));
    page->at = page->text;
}

void page_put_long(struct page *page, struct slice text)
{
    page_flush(page);
    if (text.size > PAGE_BYTES)
        write_out(page, text.data, text.size);
    else
        page->at = mempcpy(page->text, text.data, text.size);
}

#define TENS(tens) tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

/* Writes the last digits of a value backwards from `end`, and returns the rest of it. */
ALWAYS_INLINE uint64_t put_digits(char *end, uint64_t value, int count)
{
    static const char PAIRS[] =
        TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5") TENS("6") TENS("7") TENS("8") TENS("9");
    for (; count >= 2; count -= 2, value /= 100)
        memcpy(end -= 2, PAIRS + value % 100 * 2, 2);
    if (count == 0)
        return value;
    end[-1] = (char)('0' + value % 10);
    return value / 10;
}

ALWAYS_INLINE int count_digits(uint64_t value)
{
#define FIVE_POWERS(first) (first), (first)*10, (first)*100, (first)*1000, (first)*10000
    static const uint64_t POWERS[] = {FIVE_POWERS(1ULL), FIVE_POWERS(100000ULL), FIVE_POWERS(10000000000ULL),
                                      FIVE_POWERS(1000000000000000ULL)};
    /* 1233 / 4096 is log10(2). */
    int guess = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;
    return guess + (value >= POWERS[guess]);
}

void page_number(struct page *page, int64_t value, int decimals, int width)
{
    if (UNLIKELY(page->at > page->text + PAGE_BYTES))
        page_flush(page);
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    int digits = count_digits(rest), whole = digits > decimals ? digits - decimals : 1;
    char *at = page->at;
    for (int size = (value < 0) + whole + decimals + (decimals > 0); size < width; size++)
        *at++ = ' ';
    if (value < 0)
        *at++ = '-';
    page->at = at += whole;
    if (decimals > 0) {
        *at = '.';
        page->at = at + 1 + decimals;
        rest = put_digits(at + 1 + decimals, rest, decimals);
    }
    put_digits(at, rest, whole);
}

void escape_anew(struct arena *arena, struct escaped *last, const char *text, escaper *escape)
{
    last->raw.arena = last->text.arena = arena;
    last->raw.size = last->text.size = 0;
    write_bytes(&last->raw, text, strlen(text) + 1);
    buffer_room(&last->text, 1);
    escape(&last->text, text);
}
