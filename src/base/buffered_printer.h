/* Buffered text output. A printer collects characters, strings and numbers, and passes them on in blocks to a FILE or
 * to a growing buffer. It is several times as fast as stdio, which costs more per call than formatting a field does.
 *
 * Call printer_start(), then any of the put_ functions, and printer_flush() at the end. A started printer points into
 * itself, so it must not be copied. This module uses stdio, so the tracer must not call it. */
#pragma once

#include "base/bytes.h"

#include <stdio.h>

enum { LONGEST_NUMBER = 48 };

struct printer {
    char *start, *at, *end; /* the block being filled: its start, its first free byte and its end */
    FILE *out;
    struct buffer *buffer; /* receives the output if `out` is NULL */
    bool json;             /* whether strings and values are spelled as JSON, rather than for a person */
    /* If not NULL, this is called when `out` refuses a block, with errno set. Otherwise only ferror() shows that. */
    void (*on_write_error)(void *context);
    void *context;
    char own_block[2048];
};

static inline void printer_start(struct printer *printer, FILE *out, bool json)
{
    printer->start = printer->at = printer->own_block;
    printer->end = printer->own_block + sizeof printer->own_block;
    printer->out = out;
    printer->json = json;
    printer->on_write_error = NULL;
}

/* Starts a printer that appends to `buffer`. */
static inline void printer_start_buffer(struct printer *printer, struct buffer *buffer, bool json)
{
    printer_start(printer, NULL, json);
    printer->buffer = buffer;
}

/* Gives an empty printer a larger block than its own, which saves system calls on long output. */
static inline void printer_use_block(struct printer *printer, char *block, size_t size)
{
    printer->start = printer->at = block;
    printer->end = block + size;
}

void printer_flush(struct printer *printer);
/* The slow path of put_bytes(), for bytes that do not fit in the rest of the block. */
void printer_overflow(struct printer *printer, const void *data, size_t size);

ALWAYS_INLINE void put_char(struct printer *printer, char letter)
{
    if (UNLIKELY(printer->at == printer->end))
        printer_flush(printer);
    *printer->at++ = letter;
}

ALWAYS_INLINE void put_bytes(struct printer *printer, const void *data, size_t size)
{
    if (UNLIKELY(size > (size_t)(printer->end - printer->at))) {
        printer_overflow(printer, data, size);
        return;
    }
    memcpy(printer->at, data, size);
    printer->at += size;
}

ALWAYS_INLINE void put_slice(struct printer *printer, struct slice text)
{
    put_bytes(printer, text.data, text.size);
}

ALWAYS_INLINE void put_text(struct printer *printer, const char *text)
{
    put_bytes(printer, text, strlen(text));
}

/* Prints value / 10^decimals, padded on the left to `width`. For example, (1234, 3, 6) gives " 1.234". `decimals` is at
 * most 12 and `width` at most 20. */
void put_decimal(struct printer *printer, int64_t value, int decimals, int width);
void put_unsigned(struct printer *printer, uint64_t value);

static inline void put_signed(struct printer *printer, int64_t value)
{
    if ((uint64_t)value < 10)
        put_char(printer, (char)('0' + value));
    else
        put_decimal(printer, value, 0, 0);
}

/* Prints at most 127 characters with vsnprintf(), which is slow. */
__attribute__((format(printf, 2, 3))) void put_formatted(struct printer *printer, const char *format, ...);
/* Writes `value` in decimal at `at`, which has room for LONGEST_NUMBER bytes, and returns the end of the digits. */
char *store_decimal(char *at, int64_t value);
