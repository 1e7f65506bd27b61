/* Text on its way to a file, with numbers formatted several times as fast as by printf(). */
#pragma once

#include "model/events/analysis.h"

enum { PAGE_BYTES = 1 << 16, LONGEST_NUMBER = 48 };

struct page {
    struct analysis *analysis;
    FILE *out;
    char *at;
    char text[PAGE_BYTES + LONGEST_NUMBER];
};

struct page *page_open(struct analysis *analysis, FILE *out);
/* Fails the analysis if the file takes no more. */
void page_flush(struct page *page);
void page_put_long(struct page *page, struct slice text);

ALWAYS_INLINE void page_put(struct page *page, struct slice text)
{
    if (UNLIKELY((size_t)(page->at - page->text) + text.size > PAGE_BYTES)) {
        page_put_long(page, text);
        return;
    }
    memcpy(page->at, text.data, text.size);
    page->at += text.size;
}

ALWAYS_INLINE void page_say(struct page *page, const char *text)
{
    page_put(page, slice_of_string(text));
}

/* The value over 10^decimals, padded on the left to the width. Those are at most 12 and 20. */
void page_number(struct page *page, int64_t value, int decimals, int width);

static inline void page_integer(struct page *page, int64_t value)
{
    if ((uint64_t)value < 10 && page->at < page->text + PAGE_BYTES)
        *page->at++ = (char)('0' + value);
    else
        page_number(page, value, 0, 0);
}

/* The last text that was escaped for some token, since its next call mostly has the same. Zeroed at first. */
struct escaped {
    struct buffer raw, text;
};

typedef void escaper(struct buffer *out, const char *text);
void escape_anew(struct arena *arena, struct escaped *last, const char *text, escaper *escape);

ALWAYS_INLINE void page_put_escaped(struct page *page, struct escaped *last, const char *text, escaper *escape)
{
    if (UNLIKELY(last->raw.size == 0 || strcmp((const char *)last->raw.data, text) != 0))
        escape_anew(&page->analysis->lasting, last, text, escape);
    page_put(page, buffer_slice(&last->text));
}
