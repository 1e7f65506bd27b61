#include "base/buffered_printer.h"

#include <stdarg.h>

static void write_out(struct printer *printer, const void *data, size_t size)
{
    if (printer->out == NULL)
        write_bytes(printer->buffer, data, size);
    else
        (void)fwrite(data, 1, size, printer->out);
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

struct slice printer_take(struct printer *printer)
{
    struct slice text = {(const uint8_t *)printer->start, (size_t)(printer->at - printer->start)};
    if (printer->buffer->size > 0) {
        printer_flush(printer);
        text = buffer_slice(printer->buffer);
    }
    printer->at = printer->start;
    printer->buffer->size = 0;
    return text;
}

struct slice printer_take_copy(struct printer *printer, struct arena *arena)
{
    struct slice text = printer_take(printer);
    return slice_copy(arena, text);
}

void put_unsigned(struct printer *printer, uint64_t value)
{
    printer->at = store_unsigned(room_for_number(printer), value);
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
