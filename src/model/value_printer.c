/* Numbers, strings and named constants. */
#include "base/utf8.h"
#include "format/constants.h"
#include "model/call_printer.h"

#include <inttypes.h>

static void write_out(struct printer *printer, const void *data, size_t size)
{
    if (printer->out != NULL)
        fwrite(data, 1, size, printer->out);
    else
        write_bytes(printer->buffer, data, size);
}

void printer_flush(struct printer *printer)
{
    write_out(printer, printer->data, printer->used);
    printer->used = 0;
}

void printer_pass(struct printer *printer, const void *data, size_t size)
{
    printer_flush(printer);
    write_out(printer, data, size);
}

void put_unsigned(struct printer *printer, uint64_t value)
{
    char digits[20];
    size_t at = sizeof digits;
    do
        digits[--at] = (char)('0' + value % 10);
    while ((value /= 10) != 0);
    while (at < sizeof digits)
        put_char(printer, digits[at++]);
}

void put_signed(struct printer *printer, int64_t value)
{
    if (value < 0)
        put_char(printer, '-');
    put_unsigned(printer, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static void put_formatted(struct printer *printer, const char *format, uint64_t value)
{
    char text[32];
    put_bytes(printer, text, (size_t)snprintf(text, sizeof text, format, value));
}

/* Writes the character at `at`, which is not plain ASCII, and returns its length. */
static size_t put_special(struct printer *printer, const uint8_t *at, size_t left)
{
    size_t length = text_character_length(at, left);
    if (length > 0 && text_printable_length(at, left) == 0) {
        put_formatted(printer, "\\u%04" PRIx64, at[1]);
    } else if (length > 0) {
        put_bytes(printer, at, length);
    } else if (*at == '"' || *at == '\\' || *at == '\n' || *at == '\t') {
        put_char(printer, '\\');
        put_char(printer, (char)(*at == '\n' ? 'n' : *at == '\t' ? 't' : *at));
    } else if (printer->json) {
        put_formatted(printer, "\\u%04" PRIx64, *at < 0x80 ? *at : 0xdc00U + *at);
    } else {
        put_formatted(printer, "\\x%02" PRIx64, *at);
    }
    return larger(length, 1);
}

static bool is_plain(uint8_t byte)
{
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

void put_escaped(struct printer *printer, struct slice text)
{
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        while (at < text.size && is_plain(text.data[at]))
            at++;
        put_bytes(printer, text.data + start, at - start);
        if (at < text.size)
            at += put_special(printer, text.data + at, text.size - at);
    }
}

static const char *constant_name(const struct kind *kind, int64_t value)
{
    if (kind->coding != CODING_FLAGS)
        return value < 0 && (uint64_t)(-1 - value) < kind->constant_count ? kind->constants[-1 - value] : NULL;
    for (size_t i = 0; i < kind->constant_count; i++)
        if (value == (int64_t)1 << i)
            return kind->constants[i];
    return NULL;
}

const char *rondo_constant_name(const rondo_param *param, int64_t value)
{
    const struct kind *kind = kind_named(slice_of_string(param->kind));
    return kind == NULL ? NULL : constant_name(kind, value);
}

static void put_json_quote(struct printer *printer)
{
    if (printer->json)
        put_char(printer, '"');
}

static void put_word(struct printer *printer, const char *word)
{
    put_json_quote(printer);
    put_text(printer, word);
    put_json_quote(printer);
}

static void put_flags(struct printer *printer, const struct kind *kind, uint64_t flags)
{
    enum { ACCESS_MODES = 3 }; /* the first two of OPEN_FLAGS */
    bool any = (flags & ACCESS_MODES) == 0 && strcmp(kind->name, "oflags") == 0;
    put_json_quote(printer);
    if (any)
        put_text(printer, "O_RDONLY");
    for (size_t i = 0; i < kind->constant_count; i++) {
        if ((flags >> i & 1) == 0)
            continue;
        if (any)
            put_char(printer, '|');
        put_text(printer, kind->constants[i]);
        any = true;
    }
    if (flags >> UNNAMED_FLAG_SHIFT != 0)
        put_formatted(printer, any ? "|%#" PRIx64 : "%#" PRIx64, flags >> UNNAMED_FLAG_SHIFT);
    else if (!any)
        put_char(printer, '0');
    put_json_quote(printer);
}

static void put_code(struct printer *printer, const struct kind *kind, int64_t value)
{
    const char *name = constant_name(kind, value);
    if (name != NULL) {
        put_word(printer, name);
    } else if (value == CODE_UNKNOWN) {
        put_word(printer, "unknown");
    } else if (value >= 0 && kind->slot_prefix != NULL) {
        put_json_quote(printer);
        put_text(printer, kind->slot_prefix);
        put_signed(printer, value);
        put_json_quote(printer);
    } else {
        put_signed(printer, value < -NAMED_CODES ? value + NAMED_CODES : value);
    }
}

void put_value(struct printer *printer, const struct kind *kind, int64_t value)
{
    enum coding coding = kind->coding;
    if (coding == CODING_FLAGS)
        put_flags(printer, kind, (uint64_t)value);
    else if (coding == CODING_NAMED || coding == CODING_HANDLE || coding == CODING_PEER || coding == CODING_OPEN_FILE)
        put_code(printer, kind, value);
    else if (coding == CODING_OCTAL && !printer->json)
        put_formatted(printer, "%#" PRIo64, (uint64_t)value);
    else
        put_signed(printer, value);
}
