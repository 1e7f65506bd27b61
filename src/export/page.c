#include "export/page.h"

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

/* Writes at least `least` digits backwards, and returns where they start. */
ALWAYS_INLINE char *put_digits(char *end, uint64_t value, int least)
{
    static const char PAIRS[] =
        TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5") TENS("6") TENS("7") TENS("8") TENS("9");
    char *at = end;
    for (; value >= 100; value /= 100)
        memcpy(at -= 2, PAIRS + value % 100 * 2, 2);
    memcpy(at - 2, PAIRS + value * 2, 2);
    at -= 1 + (value >= 10);
    return at < end - least ? at : end - least;
}

void page_number(struct page *page, int64_t value, int decimals, int width)
{
    enum { END = 24 };
    char room[2 * END] = "000000000000000000000000";
    if (UNLIKELY(page->at > page->text + PAGE_BYTES))
        page_flush(page);
    char *first = put_digits(room + END, value < 0 ? -(uint64_t)value : (uint64_t)value, decimals + 1);
    if (value < 0)
        *--first = '-';
    int whole = (int)(room + END - first) - decimals;
    for (int size = whole + decimals + (decimals > 0); size < width; size++)
        *page->at++ = ' ';
    /* Copies of a fixed size are quicker, and there is room for them. */
    memcpy(page->at, first, END);
    page->at += whole;
    if (decimals == 0)
        return;
    *page->at++ = '.';
    memcpy(page->at, first + whole, END / 2);
    page->at += decimals;
}

void escape_anew(struct arena *arena, struct escaped *last, const char *text, escaper *escape)
{
    last->raw.arena = last->text.arena = arena;
    last->raw.size = last->text.size = 0;
    write_bytes(&last->raw, text, strlen(text) + 1);
    buffer_room(&last->text, 1);
    escape(&last->text, text);
}
