/* Buffered text output. A printer collects characters, strings and numbers, and passes them on in blocks to a FILE or
 * to a growing buffer. It is several times as fast as stdio, which costs more per call than formatting a field does.
 *
 * Call printer_start(), then any of the put_ functions, and printer_flush() at the end. A started printer points into
 * itself, so it must not be copied. This module uses stdio, so the tracer must not call it. */
#pragma once

#include "base/decimal_digits.h"

#include <stdio.h>

struct printer {
    char *start, *at, *end; /* the block being filled: its start, its first free byte and its end */
    FILE *out;              /* only ferror() shows a failed write */
    struct buffer *buffer;  /* receives the output if `out` is NULL */
    bool json;              /* whether strings and values are spelled as JSON, rather than for a person */
    char own_block[2048];
};

static inline void printer_start(struct printer *printer, FILE *out, bool json)
{
    printer->start = printer->at = printer->own_block;
    printer->end = printer->own_block + sizeof printer->own_block;
    printer->out = out;
    printer->json = json;
}

/* Starts a printer that appends to `buffer`. */
static inline void printer_start_buffer(struct printer *printer, struct buffer *buffer, bool json)
{
    printer_start(printer, NULL, json);
    printer->buffer = buffer;
}

void printer_flush(struct printer *printer);
/* Empties a printer that appends to a buffer, and that buffer. Returns their text, which is valid until more is
 * printed. */
struct slice printer_take(struct printer *printer);
/* The same, but returns a copy in an arena. */
struct slice printer_take_copy(struct printer *printer, struct arena *arena);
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

ALWAYS_INLINE char *room_for_number(struct printer *printer)
{
    if (UNLIKELY(printer->end - printer->at < LONGEST_NUMBER))
        printer_flush(printer);
    return printer->at;
}

void put_unsigned(struct printer *printer, uint64_t value);

static inline void put_signed(struct printer *printer, int64_t value)
{
    if (value < 0)
        put_char(printer, '-');
    if ((uint64_t)value < 10)
        put_char(printer, (char)('0' + value));
    else
        put_unsigned(printer, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* Prints value / 10^decimals, as store_fixed_point() does. */
ALWAYS_INLINE void put_fixed_point(struct printer *printer, uint64_t value, int decimals)
{
    printer->at = store_fixed_point(room_for_number(printer), value, decimals);
}

/* Prints at most 127 characters with vsnprintf(), which is slow. */
__attribute__((format(printf, 2, 3))) void put_formatted(struct printer *printer, const char *format, ...);
