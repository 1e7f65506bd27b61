#include "base/buffered_printer.h"

#include <stdarg.h>

static void write_out(struct printer *printer, const void *data, size_t size)
{
    if (printer->out == NULL)
        write_bytes(printer->buffer, data, size);
    else if (fwrite(data, 1, size, printer->out) != size && printer->on_write_error != NULL)
        printer->on_write_error(printer->context);
}

void printer_flush(struct printer *printer)
{
    write_out(printer, printer->start, (size_t)(printer->at - printer->start));
    printer->at = printer->start;
}

void printer_overflow(struct printer *printer, const void *data, size_t size)
{
    printer_flush(printer);
    if (size > (size_t)(printer->end - printer->start))
        write_out(printer, data, size);
    else
        printer->at = mempcpy(printer->start, data, size);
}

#define TENS(tens) tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

/* Writes the last `count` digits of a value so that they finish at `end`, and returns the value without them. */
ALWAYS_INLINE uint64_t store_digits(char *end, uint64_t value, int count)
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

/* Zero has no digits by this count. */
ALWAYS_INLINE int count_digits(uint64_t value)
{
#define FIVE_POWERS(first) (first), (first)*10, (first)*100, (first)*1000, (first)*10000
    static const uint64_t POWERS[] = {FIVE_POWERS(1ULL), FIVE_POWERS(100000ULL), FIVE_POWERS(10000000000ULL),
                                      FIVE_POWERS(1000000000000000ULL)};
    /* 1233 / 4096 is log10(2). */
    int guess = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;
    return guess + (value >= POWERS[guess]);
}

ALWAYS_INLINE char *store_number(char *at, uint64_t bits, bool is_negative, int decimals, int width)
{
    uint64_t rest = is_negative ? -bits : bits;
    int digits = count_digits(rest), whole = digits > decimals ? digits - decimals : 1;
    for (int size = is_negative + whole + decimals + (decimals > 0); size < width; size++)
        *at++ = ' ';
    if (is_negative)
        *at++ = '-';
    char *point = at + whole, *end = point;
    if (decimals > 0) {
        *point = '.';
        end = point + 1 + decimals;
        rest = store_digits(end, rest, decimals);
    }
    store_digits(point, rest, whole);
    return end;
}

ALWAYS_INLINE char *room_for_number(struct printer *printer)
{
    if (UNLIKELY(printer->end - printer->at < LONGEST_NUMBER))
        printer_flush(printer);
    return printer->at;
}

void put_decimal(struct printer *printer, int64_t value, int decimals, int width)
{
    printer->at = store_number(room_for_number(printer), (uint64_t)value, value < 0, decimals, width);
}

void put_unsigned(struct printer *printer, uint64_t value)
{
    printer->at = store_number(room_for_number(printer), value, false, 0, 0);
}

char *store_decimal(char *at, int64_t value)
{
    return store_number(at, (uint64_t)value, value < 0, 0, 0);
}

void put_formatted(struct printer *printer, const char *format, ...)
{
    char text[128];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    put_text(printer, text);
}
